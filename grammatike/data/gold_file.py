"""The text format of gold examples (docs/file_formats.md)."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import dspy

from grammatike.inputs import InputError
from grammatike.scheme import TokenAnalysis, VerbalExpression
from grammatike.tables import TokenGraph, VerbalUnits, read_row, split_row, write_table
from grammatike.tokenizer import tokenize
from grammatike.validation import find_problems

FORMAT_VERSION = "1"
MAX_TOKENS = 200
_KEYS = ("slug", "construction", "passage", "verbalunits", "tokengraph")
_KEY_LINE = re.compile(rf"(format|{'|'.join(_KEYS)})\s*:(.*)", re.IGNORECASE)


def gold_example(
    slug: str, construction: str, passage: str, units: Iterable[VerbalExpression], graph: Iterable[TokenAnalysis]
) -> Any:
    return dspy.Example(
        slug=slug,
        construction=construction,
        passage=passage,
        tokens=tokenize(passage),
        verbalunits=VerbalUnits(list(units)),
        tokengraph=TokenGraph(list(graph)),
    ).with_inputs("passage", "tokens")


def write_gold(examples: Iterable[Any]) -> str:
    entries = [
        f"slug: {example.slug}\nconstruction: {example.construction}\npassage: {example.passage}\n"
        f"verbalunits:\n{write_table(example.verbalunits, ' | ')}\n"
        f"tokengraph:\n{write_table(example.tokengraph, ' | ')}\n"
        for example in examples
    ]
    return "\n".join([f"format: {FORMAT_VERSION}\n", *entries])


@dataclass
class _Entry:
    line: int
    values: dict[str, str] = field(default_factory=dict)
    rows: dict[str, list[tuple[int, list[str]]]] = field(default_factory=lambda: {"verbalunits": [], "tokengraph": []})


class _BadLine(Exception):
    """Takes the line's number and what is wrong with it."""


def read_gold(text: str, source: str, check: bool = True) -> list[Any]:
    """The examples of a gold file. With `check`, one that breaks the scheme is refused like a fault of format."""
    examples: dict[str, Any] = {}
    try:
        for entry in _entries(text):
            example = _example(entry)
            if examples.setdefault(example.slug, example) is not example:
                raise _BadLine(entry.line, f"the slug '{example.slug}' is used twice; rename one")
            if check:
                _check(entry, example)
    except _BadLine as fault:
        raise InputError("{}, line {}: {}.".format(source, *fault.args)) from None
    if not examples:
        raise InputError(f"{source} holds no example. Each begins with a 'slug:' line; see docs/file_formats.md.")
    return list(examples.values())


def _entries(text: str) -> list[_Entry]:
    entries: list[_Entry] = []
    key = ""
    for number, raw_line in enumerate(re.split(r"\r\n?|\n", unicodedata.normalize("NFC", text)), start=1):
        line = " ".join(raw_line.replace("\ufeff", "").split())
        if not line or line.startswith("#"):
            continue
        if match := _KEY_LINE.fullmatch(line):
            key, value = match[1].lower(), match[2].strip()
            if key == "format":
                if value != FORMAT_VERSION:
                    raise _BadLine(number, f"this release reads format {FORMAT_VERSION}, not '{value}'; upgrade it")
                continue
            if key == "slug":
                entries.append(_Entry(number))
            if not entries or key in entries[-1].values:
                raise _BadLine(number, f"'{key}:' needs a 'slug:' line before it, to begin a new example")
            if key in entries[-1].rows and value:
                raise _BadLine(number, f"put the rows on the lines below '{key}:'")
            entries[-1].values[key] = value
        elif entries and key in entries[-1].rows and "|" in line:
            if cells := split_row(line):
                entries[-1].rows[key].append((number, cells))
        else:
            raise _BadLine(number, f"expected a table row, a # comment, or one of {', '.join(_KEYS)} with a colon")
    return entries


def _example(entry: _Entry) -> Any:
    for key in "slug", "passage", "verbalunits", "tokengraph":
        if not (entry.values.get(key) or entry.rows.get(key)):
            raise _BadLine(entry.line, f"this example has no {key}; add it")
    return gold_example(
        entry.values["slug"],
        entry.values.get("construction", "").lower() or "unclassified",
        entry.values["passage"],
        (read_row(VerbalExpression, cells) for _, cells in entry.rows["verbalunits"]),
        (read_row(TokenAnalysis, cells) for _, cells in entry.rows["tokengraph"]),
    )


def _check(entry: _Entry, example: Any) -> None:
    if len(example.tokens) > MAX_TOKENS:
        raise _BadLine(entry.line, f"the passage has over {MAX_TOKENS} tokens; split it")
    for table, row_id, message in find_problems(example.tokens, example):
        lines = [number for number, cells in entry.rows[table] if cells[0].lower() == row_id]
        raise _BadLine(lines[-1] if lines else entry.line, f"{message} (in '{example.slug}')")
