"""Finding the analysis in a model's reply: tolerant of dress, strict on content."""

import re
from dataclasses import dataclass

from .scheme import SYNTACTIC_TYPES, TokenAnalysis, VerbalExpression
from .tables import TokenGraph, VerbalUnits, read_row, split_row

_THINKING_END = re.compile(r"</(?:think|thinking|thought)>|\[/THINK\]|<\|channel\|>final<\|message\|>", re.IGNORECASE)
_THINKING_START = re.compile(r"<(?:think|thinking|thought)>|\[THINK\]", re.IGNORECASE)
_FIELD = r"(plan|reasoning|verbal[ _]?units|token[ _]?graph)"
_TAG = re.compile(rf"<(/?) ?{_FIELD} ?>", re.IGNORECASE)
_HEADING = re.compile(rf"[#*`\[ ]*{_FIELD}(?: table)?[#*`\]: ]*", re.IGNORECASE)
_TOKEN_ID = re.compile(r"t\d+(?:_implied\d*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Answer:
    plan: str
    verbalunits: VerbalUnits
    tokengraph: TokenGraph


def without_thinking(reply: str) -> str:
    """What follows the last closed thought, up to any thought that was never closed."""
    return _THINKING_START.split(_THINKING_END.split(reply)[-1])[0]


def read_reply(reply: str) -> Answer | None:
    """The answer in a reply, or None if it has no readable table. A table given twice counts as last given."""
    sections = _sections(without_thinking(reply))
    tables = {name: rows for name, lines in sections if (rows := _rows(lines))}
    unnamed = [cells for name, lines in sections if not name for cells in _rows(lines) if _has_id(cells)]
    units = tables.get("verbalunits") or [cells for cells in unnamed if _is_verbal_expression(cells)]
    graph = tables.get("tokengraph") or [
        cells for cells in unnamed if len(cells) > 2 and not _is_verbal_expression(cells)
    ]
    if not units and not graph:
        return None
    plans = ["\n".join(lines).strip() for name, lines in sections if name in ("plan", "reasoning")]
    return Answer(
        plan=plans[-1] if plans else "",
        verbalunits=VerbalUnits([read_row(VerbalExpression, cells) for cells in units]),
        tokengraph=TokenGraph([read_row(TokenAnalysis, cells) for cells in graph]),
    )


def _sections(text: str) -> list[tuple[str, list[str]]]:
    """The lines under each field's tag or heading, in order. Text outside any field has the name ''."""
    sections: list[tuple[str, list[str]]] = [("", [])]
    for line in _TAG.sub(r"\n\g<0>\n", text).splitlines():
        if tag := _TAG.fullmatch(line):
            name = "" if tag[1] else tag[2]
        elif heading := _HEADING.fullmatch(line.strip()):
            name = heading[1]
        else:
            sections[-1][1].append(line)
            continue
        sections.append((re.sub("[ _]", "", name.lower()), []))
    return sections


def _rows(lines: list[str]) -> list[list[str]]:
    """From the first row with a token id to the last, so that headers and remarks around a table drop out."""
    rows = [cells for line in lines if (cells := split_row(line))]
    with_id = [index for index, cells in enumerate(rows) if _has_id(cells)]
    return rows[with_id[0] : with_id[-1] + 1] if with_id else []


def _has_id(cells: list[str]) -> bool:
    return bool(_TOKEN_ID.fullmatch(cells[0]))


def _is_verbal_expression(cells: list[str]) -> bool:
    return read_row(VerbalExpression, cells).syntactic_type in SYNTACTIC_TYPES
