"""A sentence's gold analysis beside a model's, with the metric's mistakes marked."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...comparison import pair_rows
from ...scheme import TokenAnalysis, VerbalExpression
from ...tables import read_table
from ..records import ExampleResult

INVENTED_ROWS_SHOWN = 10  # the rest are in the raw reply


class Part(NamedTuple):
    kind: str
    text: str
    is_wrong: bool


@dataclass
class Word:
    text: str
    gold: list[Part]
    answer: list[Part]
    is_right: bool


class _Reading:
    """One analysis, in words rather than ids."""

    def __init__(self, rows: Sequence[TokenAnalysis], units: Sequence[VerbalExpression]) -> None:
        self._names = {row.id: row.token or f"[{row.tokentype}]" for row in reversed(rows)}
        self._units = {unit.id: unit for unit in reversed(units)}

    def name(self, row_id: str | None) -> str:
        return self._names.get(row_id or "", row_id or "nothing")

    def parts(self, row: TokenAnalysis, wrong: Collection[str]) -> list[Part]:
        """Types and units are routine, so they appear only where they are of note or at fault."""
        relations = "; ".join(f"{label or '?'} → {self.name(target)}" for label, target in row.relations)
        unit = self._units.get(row.id)
        unit_is_wrong = "syntactic_type" in wrong or "semantic_type" in wrong
        shown = [
            ("row", row.token if "row" in wrong else None, ""),
            ("lemma", row.lemma, "no lemma"),
            ("tokentype", row.tokentype if row.tokentype != "lexical" or "tokentype" in wrong else None, "no type"),
            ("relation", relations, "no relation"),
            ("verbalunitid", f"in the unit of {self.name(row.verbalunitid)}" if "verbalunitid" in wrong else None, ""),
        ]
        parts = [
            Part(kind, text or absent, kind in wrong)
            for kind, text, absent in shown
            if text or (absent and kind in wrong)
        ]
        if unit or unit_is_wrong:
            parts.append(
                Part(
                    "unit",
                    f"{unit.syntactic_type}, {unit.semantic_type}" if unit else "no verbal expression",
                    unit_is_wrong,
                )
            )
        return parts


def word_by_word(gold: Any, result: ExampleResult) -> list[Word]:
    rows = read_table(TokenAnalysis, result.tokengraph)
    expected, given = (
        _Reading(gold.tokengraph, gold.verbalunits),
        _Reading(rows, read_table(VerbalExpression, result.verbalunits)),
    )
    paired, invented = pair_rows(gold.tokengraph, rows)
    faults = defaultdict(set)
    for mistake in result.mistakes:
        if mistake.aspect != "row" or mistake.expected or mistake.id not in paired:  # not a repeat of a sound row
            faults[mistake.id].add(mistake.aspect)
    words = []
    for row in gold.tokengraph:
        wrong = faults[row.id]
        answer = given.parts(paired[row.id], wrong) if row.id in paired else [Part("row", "no row", True)]
        is_right = row.id in paired and not wrong
        if not (is_right and row.tokentype == "punctuation"):
            words.append(Word(expected.name(row.id), expected.parts(row, wrong - {"row"}), answer, is_right))
    for row in invented[:INVENTED_ROWS_SHOWN]:
        words.append(Word(row.token or row.id, [], [Part("row", "invented row", True), *given.parts(row, ())], False))
    return words
