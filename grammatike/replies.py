"""Finding the analysis in a model's reply: the rows that name the tokens that were asked."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import islice
from typing import Any

from .reply_rows import find_rows
from .scheme import (
    IMPLIED_TYPES,
    RELATIONS,
    ROOT,
    SEMANTIC_TYPES,
    SYNTACTIC_TYPES,
    TOKEN_TYPES,
    Analysis,
    Token,
    TokenAnalysis,
    VerbalExpression,
)
from .spelling import ELISION_MARKS, letters
from .tables import TokenGraph, VerbalUnits

_THOUGHT_OPENS = r"<(?:think|thinking|thought)>|\[THINK\]"
_THOUGHT_CLOSES = r"</(?:think|thinking|thought)>|\[/THINK\]|<\|channel\|>final<\|message\|>"
_WHOLE_THOUGHT = re.compile(rf"(?:{_THOUGHT_OPENS})(?:(?!{_THOUGHT_OPENS}).)*?(?:{_THOUGHT_CLOSES})", re.I | re.S)
_PLAN = re.compile(r"<(plan|reasoning)>((?:(?!<\1>).)*?)</\1>", re.I | re.S)
_LINKS = ("verbalunitid", "relatedtoken1", "relatedtoken2")
_UNASPIRATED = str.maketrans("θφχ", "τπκ")

type Block = list[Any]  # rows of one table that stand together


def without_thinking(reply: str) -> str:
    """Drops whole thoughts, what precedes a closing tag with no opening, and what follows an opening never closed."""
    after_thoughts = re.split(_THOUGHT_CLOSES, _WHOLE_THOUGHT.sub("", reply), flags=re.I)[-1]
    return re.split(_THOUGHT_OPENS, after_thoughts, flags=re.I)[0]


def read_reply(reply: str, tokens: Sequence[Token]) -> Analysis | None:
    """The analysis of these tokens, or None if the reply has none. Thinking counts only if nothing else does."""
    asked = {token.id: token.text for token in tokens}
    spoken = without_thinking(reply)
    answer = _answer(spoken, asked)
    return answer if (answer and answer.tokengraph) or spoken == reply else _answer(reply, asked) or answer


def _answer(text: str, asked: dict[str, str]) -> Analysis | None:
    blocks = _numbered_as_asked(_blocks(text), asked)
    ours = [block for block in blocks if _is_graph(block) and _is_of_these_tokens(block, asked)]
    rows = [_with_heads_as_ids(row, asked) for row in _corrected(ours, asked)]
    units = _units(blocks, ours, {row.verbalunitid for row in rows})
    if not rows and not units:
        return None
    plans = _PLAN.findall(text)
    return Analysis(VerbalUnits(units), TokenGraph(rows), plans[-1][1].strip() if plans else "")


def _blocks(text: str) -> list[Block]:
    blocks: list[Block] = []
    last = None
    for row in find_rows(text):
        starts_over = isinstance(row, TokenAnalysis) and row.id == "t0" and last and last.id != "t1"
        if row and (type(row) is not type(last) or starts_over):
            blocks.append([])
        if row:
            blocks[-1].append(row)
        last = row
    return blocks


def _is_graph(block: Block) -> bool:
    return isinstance(block[0], TokenAnalysis)


def _names(row: TokenAnalysis, asked: dict[str, str]) -> bool:
    """Whether the row is for the token that has its id. An elided word may be written out."""
    if row.id not in asked:
        return False
    text = letters(asked[row.id])
    word = letters(row.token or "")
    if not text:
        return not word or row.tokentype == "punctuation"
    if asked[row.id][-1] in ELISION_MARKS:
        return word.translate(_UNASPIRATED).startswith(text.translate(_UNASPIRATED)) and len(word) <= len(text) + 2
    return word == text or (not row.token and row.tokentype not in IMPLIED_TYPES)


def _is_of_these_tokens(block: Block, asked: dict[str, str]) -> bool:
    """Not so an echoed example, or a sentence that the model went on to make up."""
    words = [row for row in block if letters(asked.get(row.id, "")) or (row.id in asked and letters(row.token or ""))]
    return 2 * sum(_names(row, asked) for row in words) >= len(words)


def _numbered_as_asked(blocks: list[Block], asked: dict[str, str]) -> list[Block]:
    """Some models count from 1, or pass over a comma and count on. Their words show which tokens they mean."""
    graphs = list(filter(_is_graph, blocks))
    named = len({row.id for block in graphs for row in block if _names(row, asked)})
    if named == len(asked):
        return blocks
    ids = max((_aligned_ids(block, asked) for block in graphs), key=len, default={})
    if len(ids) <= named or 2 * len(ids) < len(asked):
        return blocks

    def renumbered(cell: str | None) -> str | None:
        written, implied, rest = (cell or "").partition("_")
        if not re.fullmatch(r"t\d+", written):
            return cell
        number = int(written[1:])
        nearest = max((other for other in ids if other <= number), default=min(ids))
        return f"t{number + ids[nearest] - nearest}{implied}{rest}"

    def with_new_ids(row: Any) -> Any:
        return replace(row, **{name: renumbered(cell) for name, cell in row.cells.items() if name in ("id", *_LINKS)})

    return [list(map(with_new_ids, block)) for block in blocks]


def _aligned_ids(block: Block, asked: dict[str, str]) -> dict[int, int]:
    """For each row whose word stands in the sentence, in order: its own number, and that token's."""
    rows = [row for row in block[: 2 * len(asked)] if row.token and re.fullmatch(r"t\d+", row.id)]
    words = [letters(row.token) for row in rows], [letters(text) for text in asked.values()]
    runs = SequenceMatcher(None, *words, autojunk=False).get_matching_blocks()
    return {int(rows[run.a + at].id[1:]): run.b + at for run in runs for at in range(run.size)}


def _corrected(blocks: list[Block], asked: dict[str, str]) -> list[TokenAnalysis]:
    """One row for each token, the later correcting the earlier, and the invented ones of the last whole draft."""
    rows: dict[str, TokenAnalysis] = {}
    misnamed: list[TokenAnalysis] = []
    for block in blocks:
        if {row.id for row in block if row.tokentype in TOKEN_TYPES} >= rows.keys() & asked.keys() != set():
            rows, misnamed = {row_id: row for row_id, row in rows.items() if row_id in asked}, []
        for row in block:
            if row.id in asked and not _names(row, asked):
                misnamed.append(row)
                continue
            if row.id in asked:
                misnamed = [other for other in misnamed if other.id != row.id or other in block]
                row = row if row.token == asked[row.id] else replace(row, token=asked[row.id])
            rows[row.id] = _correction(rows[row.id], row) if row.id in rows else row
    place = {row_id: index for index, row_id in enumerate(asked)}
    return sorted([*rows.values(), *misnamed], key=lambda row: place.get(row.id.partition("_")[0], len(place)))


def _correction(old: TokenAnalysis, new: TokenAnalysis) -> TokenAnalysis:
    """A summary, or a row quoted in part, corrects nothing. A table of some columns corrects those."""
    given = {name: cell for name, cell in new.cells.items() if cell}
    if new.tokentype in TOKEN_TYPES or old.tokentype not in TOKEN_TYPES:
        is_whole = new.verbalunitid or new.relations or not (old.verbalunitid or old.relations)
        gaps = {name: cell for name, cell in given.items() if not getattr(old, name)}
        return new if new.tokentype and is_whole else replace(old, **gaps)
    is_a_relation = not new.tokentype and new.relationship1 in RELATIONS and new.relatedtoken1
    return replace(old, **given) if is_a_relation else old


def _with_heads_as_ids(row: TokenAnalysis, asked: dict[str, str]) -> TokenAnalysis:
    """A head that is named only by its word is understood, if the sentence has that word once."""
    found: dict[str, str] = {}
    for link in _LINKS:
        if (cell := getattr(row, link)) and cell not in asked and cell != ROOT:
            matches = [token_id for token_id, text in asked.items() if letters(text) == letters(cell) != ""]
            found |= {link: matches[0]} if len(matches) == 1 else {}
    return replace(row, **found) if found else row


def _units(blocks: list[Block], ours: list[Block], anchors: set[str | None]) -> list[VerbalExpression]:
    units: dict[str, VerbalExpression] = {}
    tables = [it for at, it in enumerate(blocks) if not _is_graph(it) and _goes_with_ours(blocks, at, ours, anchors)]
    for block in list(filter(_has_labels, tables)) or tables:  # beside a real table, one with none is only a note
        ids = {unit.id for unit in block}
        if ids & units.keys() and block[0].syntactic_type in SYNTACTIC_TYPES:  # a new draft may leave one out
            units = {unit_id: unit for unit_id, unit in units.items() if unit_id in ids or unit_id in anchors}
        for unit in block:
            if unit.id not in units or unit.syntactic_type in SYNTACTIC_TYPES:
                units[unit.id] = unit
    return list(units.values())


def _has_labels(table: Block) -> bool:
    return any(unit.syntactic_type in SYNTACTIC_TYPES or unit.semantic_type in SEMANTIC_TYPES for unit in table)


def _goes_with_ours(blocks: list[Block], index: int, ours: list[Block], anchors: set[str | None]) -> bool:
    """A table of verbal expressions names no token, so it goes with the neighbouring graph that has its anchors."""

    def fit(graph: Block) -> int:
        own = anchors if graph in ours else {row.verbalunitid for row in graph}
        return sum(unit.id in own for unit in blocks[index])

    sides = blocks[index:], blocks[:index][::-1]  # the next first, since that is the order asked for
    nearest = max((graph for side in sides for graph in islice(filter(_is_graph, side), 1)), key=fit, default=None)
    return nearest is None or nearest in ours
