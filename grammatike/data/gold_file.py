"""The text format of gold examples (docs/file_formats.md), and those that come with the package."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

import dspy

from ..inputs import InputError
from ..scheme import TokenAnalysis, VerbalExpression, has_open_cells
from ..tables import TokenGraph, VerbalUnits, read_row, split_row, write_table
from ..tokenizer import tokenize
from ..validation import find_problems, nearest

FORMAT_VERSIONS = ("1", "2")  # 2 may have open cells, and say whose labelling it is
MAX_TOKENS = 200
MOST_FAULTS_SHOWN = 500
_KEYS = ("slug", "construction", "passage", "verbalunits", "tokengraph")
_REQUIRED = ("slug", "passage", "verbalunits", "tokengraph")
_KEY_LINE = re.compile(r"([a-z_ ]{3,16}?)\s*:(.*)", re.IGNORECASE)
type Fault = tuple[int, str]  # a line, and what is wrong with it


def gold_example(
    slug: str, construction: str, passage: str, units: Iterable[VerbalExpression], graph: Iterable[TokenAnalysis]
) -> Any:
    inputs = {"passage": passage, "tokens": tokenize(passage)}
    tables = {"verbalunits": VerbalUnits(list(units)), "tokengraph": TokenGraph(list(graph))}
    return dspy.Example(slug=slug, construction=construction, **inputs, **tables).with_inputs(*inputs)


def write_gold(examples: Sequence[Any], labelling: str = "", comments: Mapping[str, list[str]] | None = None) -> str:
    """`comments` are by slug."""
    entries = [
        "".join(f"# {' '.join(comment.split())}\n" for comment in (comments or {}).get(example.slug, ()))
        + f"slug: {example.slug}\nconstruction: {example.construction}\npassage: {example.passage}\n"
        f"verbalunits:\n{write_table(example.verbalunits, ' | ')}\n"
        f"tokengraph:\n{write_table(example.tokengraph, ' | ')}\n"
        for example in examples
    ]
    version = FORMAT_VERSIONS[bool(labelling) or any(map(has_open_cells, examples))]
    header = f"format: {version}\n"
    if labelling:
        header += f"labelling: {labelling}\n"
    return "\n".join([header, *entries])


def is_gold_file(text: str) -> bool:
    return bool(re.search(r"(?:^|\r)[ \t]*tokengraph[ \t]*:", text, re.IGNORECASE | re.MULTILINE))


def labelling_of(text: str) -> str:
    """Whose analyses a gold file says that it has."""
    match = re.search(r"(?:^|\r)[ \t]*labelling[ \t]*:([^\r\n]*)", text, re.IGNORECASE | re.MULTILINE)
    return " ".join(match[1].split())[:200] if match else ""


@dataclass
class _Entry:
    line: int
    values: dict[str, str] = field(default_factory=dict)
    rows: dict[str, list[tuple[int, list[str]]]] = field(default_factory=lambda: {"verbalunits": [], "tokengraph": []})


def read_gold(text: str, source: str, check: bool = True) -> list[Any]:
    """The examples of a gold file, or an error that lists every mistake. `check` holds them to the scheme too."""
    examples: dict[str, Any] = {}
    faults: list[Fault] = []
    for entry in _entries(text, source, faults):
        if missing := [key for key in _REQUIRED if not (entry.values.get(key) or entry.rows.get(key))]:
            faults.append((entry.line, f"this example has no {' and no '.join(missing)}; add it"))
            continue
        example = _example(entry)
        if examples.setdefault(example.slug, example) is not example:
            faults.append((entry.line, f"the slug '{example.slug}' is used twice; rename one"))
        if check:
            faults += _faults(entry, example)
    if faults:
        lines = [f"{source}, line {line}: {fault}." for line, fault in sorted(faults, key=lambda fault: fault[0])]
        if len(lines) > MOST_FAULTS_SHOWN:
            lines[MOST_FAULTS_SHOWN:] = [f"... and {len(lines) - MOST_FAULTS_SHOWN} more."]
        raise InputError("\n".join(lines))
    if not examples:
        raise InputError(f"{source} holds no example. Each begins with a 'slug:' line; see docs/file_formats.md.")
    return list(examples.values())


def _entries(text: str, source: str, faults: list[Fault]) -> Iterator[_Entry]:
    entry = None
    key = ""
    for number, raw_line in enumerate(re.split(r"\r\n?|\n", unicodedata.normalize("NFC", text)), start=1):
        line = " ".join(raw_line.replace("\ufeff", "").split())
        if not line or line.startswith("#") or len(faults) > 10 * MOST_FAULTS_SHOWN:
            continue
        match = _KEY_LINE.fullmatch(line)
        if match and (name := nearest(match[1].lower(), ("format", "labelling", *_KEYS))):
            key = name
            value = match[2].strip()
            if name != match[1].lower():
                faults.append((number, f"'{match[1]}:' is no key; the nearest is '{name}:'"))
            if key == "format" and value not in FORMAT_VERSIONS:
                problem = f"this release reads formats 1 and 2, not {value}"
                raise InputError(f"{source}, line {number}: {problem}. Upgrade it.")
            if key not in _KEYS:
                continue
            if key == "slug" or entry is None or key in entry.values:
                yield from filter(None, [entry])
                entry = _Entry(number)
                if key != "slug":
                    faults.append((number, f"'{key}:' needs a 'slug:' line before it, to begin a new example"))
                    entry.values["slug"] = f"line {number}"
            if key in entry.rows and value:
                faults.append((number, f"put the rows on the lines below '{key}:'"))
            entry.values[key] = value
        elif entry and key in entry.rows and "|" in line:
            if cells := split_row(line):
                entry.rows[key].append((number, cells))
        else:
            faults.append((number, f"expected a table row, a # comment, or one of {', '.join(_KEYS)} with a colon"))
    yield from filter(None, [entry])


def _example(entry: _Entry) -> Any:
    passage = entry.values["passage"]
    if ",τι" in passage and not any(",τι" in cell for _, cells in entry.rows["tokengraph"] for cell in cells):
        passage = passage.replace(",τι", ", τι")  # format 1 has ὅ,τι as three tokens
    construction = entry.values.get("construction", "").lower() or "unclassified"
    units = (read_row(VerbalExpression, cells) for _, cells in entry.rows["verbalunits"])
    graph = (read_row(TokenAnalysis, cells) for _, cells in entry.rows["tokengraph"])
    return gold_example(entry.values["slug"], construction, passage, units, graph)


def _faults(entry: _Entry, example: Any) -> list[Fault]:
    if len(example.tokens) > MAX_TOKENS:
        return [(entry.line, f"the passage has over {MAX_TOKENS} tokens; split it")]
    problems = list(find_problems(example.tokens, example, as_gold=True))
    faults = []
    # A word that belongs to no unit is only the echo of any other fault on its way to a verb.
    for problem in [problem for problem in problems if problem.cell != "no unit"] or problems:
        lines = [number for number, cells in entry.rows[problem.table] if cells[0].lower() == problem.id]
        faults.append((lines[-1] if lines else entry.line, f"{problem.message} (in '{example.slug}')"))
    if any(problem.cell == "token" for problem in problems):
        tokens = ", ".join(f"{token.id} {token.text}" for token in example.tokens)
        faults.append((entry.line, f"the tokens expected in '{example.slug}' are: {tokens}"))
    return faults


_BUILT_IN = files(__package__).joinpath("gold_examples.txt")
GOLD_EXAMPLES = read_gold(_BUILT_IN.read_text(encoding="utf-8-sig"), str(_BUILT_IN))
