"""Finding the analysis in a model's reply: tolerant of dress, strict on content."""

import re
from dataclasses import dataclass

from .scheme import TOKEN_TYPES, TokenAnalysis, VerbalExpression
from .tables import TokenGraph, VerbalUnits, read_row, split_row

Cells = list[str]

_THOUGHT_OPENS = r"<(?:think|thinking|thought)>|\[THINK\]"
_THOUGHT_CLOSES = r"</(?:think|thinking|thought)>|\[/THINK\]|<\|channel\|>final<\|message\|>"
_WHOLE_THOUGHT = re.compile(rf"(?:{_THOUGHT_OPENS})(?:(?!{_THOUGHT_OPENS}).)*?(?:{_THOUGHT_CLOSES})", re.I | re.S)
_UNITS, _GRAPH, _PLAN = r"verbal[ _]?units", r"token[ _]?graph", r"(?:plan|reasoning)"
_WRAPPING = re.compile(
    rf"</?(?:{_UNITS}|{_GRAPH}|{_PLAN})>|<!\[CDATA\[|\]\]>|^[#* ]*(?:{_UNITS}|{_GRAPH})[*:]+", re.I | re.M
)
_TOKEN_ID = re.compile(r"t\d+(?:_implied\d*)?", re.I)


@dataclass(frozen=True)
class Answer:
    plan: str
    verbalunits: VerbalUnits
    tokengraph: TokenGraph


def without_thinking(reply: str) -> str:
    """Drops whole thoughts, what precedes a closing tag with no opening, and what follows an opening never closed."""
    after_thoughts = re.split(_THOUGHT_CLOSES, _WHOLE_THOUGHT.sub("", reply), flags=re.I)[-1]
    return re.split(_THOUGHT_OPENS, after_thoughts, flags=re.I)[0]


def read_reply(reply: str) -> Answer | None:
    """The answer in a reply, or None if it has no readable table.

    A table is the last one between its own tags. Failing that, its rows are known by their shape, under any heading.
    """
    text = without_thinking(reply).replace("\\_", "_")
    tagged_units, text = _cut_out(_UNITS, text)
    tagged_graphs, text = _cut_out(_GRAPH, text)
    plans, text = _cut_out(_PLAN, text)
    units, graph = (next(filter(None, map(_rows, tagged[::-1])), []) for tagged in (tagged_units, tagged_graphs))
    loose = list(filter(_has_id, _rows(text) or ([] if units or graph else _rows("\n".join(plans)))))
    units = units or _last_full_table([cells for cells in loose if _is_verbal_expression(cells)])
    graph = graph or _last_full_table([cells for cells in loose if len(cells) > 2 and not _is_verbal_expression(cells)])
    if not units and not graph:
        return None
    return Answer(
        plan=plans[-1].strip() if plans else "",
        verbalunits=VerbalUnits([read_row(VerbalExpression, cells) for cells in units]),
        tokengraph=TokenGraph([read_row(TokenAnalysis, cells) for cells in graph]),
    )


def _cut_out(tag: str, text: str) -> tuple[list[str], str]:
    """What stands between each pair of these tags, and the rest of the text."""
    parts = re.split(rf"<{tag}>((?:(?!<{tag}>).)*?)</{tag}>", text, flags=re.I | re.S)
    return parts[1::2], "\n".join(parts[::2])


def _rows(text: str) -> list[Cells]:
    """From the first row with a token id to the last, so that headers and remarks around a table drop out."""
    rows = [cells for line in _WRAPPING.sub("\n", text).splitlines() if (cells := split_row(line))]
    with_id = [index for index, cells in enumerate(rows) if _has_id(cells)]
    return rows[with_id[0] : with_id[-1] + 1] if with_id else []


def _last_full_table(rows: list[Cells]) -> list[Cells]:
    """A table that starts over is a new draft."""
    drafts: list[list[Cells]] = []
    for cells in rows:
        if cells[0] == rows[0][0]:
            drafts.append([])
        drafts[-1].append(cells)
    return max(reversed(drafts), key=len, default=[])


def _has_id(cells: Cells) -> bool:
    return bool(_TOKEN_ID.fullmatch(cells[0]))


def _is_verbal_expression(cells: Cells) -> bool:
    """Its second cell is an English label where a token's row has Greek, and its third is no token type."""
    row = read_row(TokenAnalysis, cells)
    return bool(re.fullmatch(r"[a-z _]+", row.token or "", re.I)) and row.tokentype not in TOKEN_TYPES
