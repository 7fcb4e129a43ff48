"""Counting an answer's faults of form, which say nothing of a model's Greek."""

from collections.abc import Sequence
from typing import NamedTuple

from .cells import is_id
from .scheme import RELATIONS, ROOT, SEMANTIC_TYPES, SYNTACTIC_TYPES, TOKEN_TYPES, Analysis, Token
from .spelling import letters


class Trouble(NamedTuple):
    labels: int = 0
    unknown_labels: int = 0
    lost_rows: int = 0  # missing, for another word, or with cells shifted out of their columns
    dead_links: int = 0  # to nothing, or to the word itself
    rows: int = 0
    ill_formed_rows: int = 0


def count_trouble(tokens: Sequence[Token], analysis: Analysis) -> Trouble:
    rows = {row.id: row for row in reversed(analysis.tokengraph)}
    lost = {it.id for it in tokens if it.id not in rows or letters(rows[it.id].token or "") != letters(it.text)}
    lost |= {row.id for row in rows.values() if any(is_id(label) for label, _ in row.relations)}
    placed = [row for row in rows.values() if row.id not in lost]
    labels: list[tuple[str, str | None, Sequence[str]]] = [
        *((row.id, link.label, RELATIONS) for row in placed for link in row.relations),
        *((unit.id, unit.syntactic_type, SYNTACTIC_TYPES) for unit in analysis.verbalunits),
        *((unit.id, unit.semantic_type, SEMANTIC_TYPES) for unit in analysis.verbalunits),
        *((row.id, row.tokentype, ()) for row in placed if row.tokentype not in TOKEN_TYPES),
    ]
    unknown = [row_id for row_id, label, known in labels if label not in known]
    heads = {ROOT, *rows, *(token.id for token in tokens)}
    dead = [row.id for row in placed for _, head in row.relations if head not in heads or head == row.id]
    ill_formed = {*lost, *unknown, *dead} & heads
    return Trouble(len(labels), len(unknown), len(lost), len(dead), len(heads) - 1, len(ill_formed))
