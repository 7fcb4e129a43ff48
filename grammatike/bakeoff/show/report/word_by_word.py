"""A sentence's gold analysis beside a model's, with the metric's mistakes marked."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from html import escape
from typing import Any, NamedTuple

from markupsafe import Markup

from grammatike.bakeoff.results.records import ExampleResult
from grammatike.comparison import pair_rows
from grammatike.scheme import TokenAnalysis, VerbalExpression
from grammatike.tables import read_table

INVENTED_ROWS_SHOWN = 10  # the rest are in the raw reply
CHARACTERS_SHOWN = 120


class Part(NamedTuple):
    kind: str
    text: str
    is_wrong: bool


class Word(NamedTuple):
    text: str
    gold: str
    answer: str


class _Reading:
    """One analysis, in words rather than ids."""

    def __init__(self, rows: Sequence[TokenAnalysis], units: Sequence[VerbalExpression]) -> None:
        self._names = {row.id: row.token or f"[{row.tokentype}]" for row in reversed(rows)}
        self._units = {unit.id: unit for unit in reversed(units)}

    def name(self, row_id: str | None) -> str:
        return self._names.get(row_id or "", row_id or "nothing")

    def parts(self, row: TokenAnalysis, wrong: Collection[str]) -> Iterator[Part]:
        """Token types and units are routine, so they appear only where they are of note or at fault."""
        if "row" in wrong:
            yield Part("token", f"another word: {row.token}", True)
        if row.lemma or "lemma" in wrong:
            yield Part("lemma", row.lemma or "no lemma", "lemma" in wrong)
        if row.tokentype != "lexical" or "tokentype" in wrong:
            yield Part("tokentype", row.tokentype or "no type", "tokentype" in wrong)
        relations = "; ".join(f"{label or '?'} → {self.name(target)}" for label, target in row.relations)
        if relations or "relation" in wrong:
            yield Part("", relations or "no relation", "relation" in wrong)
        if "verbalunitid" in wrong:
            yield Part("", f"in the unit of {self.name(row.verbalunitid)}", True)
        unit_is_wrong = "syntactic_type" in wrong or "semantic_type" in wrong
        if unit := self._units.get(row.id):
            yield Part("unit", f"{unit.syntactic_type or '?'}, {unit.semantic_type or '?'}", unit_is_wrong)
        elif unit_is_wrong:
            yield Part("unit", "no verbal expression", True)


def word_by_word(gold: Any, result: ExampleResult) -> Iterator[Word]:
    rows = read_table(TokenAnalysis, result.tokengraph)
    expected = _Reading(gold.tokengraph, gold.verbalunits)
    given = _Reading(rows, read_table(VerbalExpression, result.verbalunits))
    paired, invented = pair_rows(gold.tokengraph, rows)
    faults = defaultdict(set)
    for mistake in result.mistakes:
        if mistake.aspect != "row" or mistake.expected:  # an invented row gets a line of its own
            faults[mistake.id].add(mistake.aspect)
    for row in gold.tokengraph:
        wrong = faults[row.id]
        if row.id not in paired:
            answer: str = _cell([Part("", "no row", True)], "mark")
        elif wrong:
            answer = _cell(given.parts(paired[row.id], wrong), "mark")
        elif row.tokentype == "punctuation":
            continue
        else:
            answer = "✓"
        yield Word(expected.name(row.id), _cell(expected.parts(row, wrong - {"row"}), "b"), answer)
    for row in invented[:INVENTED_ROWS_SHOWN]:
        parts = [Part("", "invented row", True), *given.parts(row, ())]
        yield Word((row.token or row.id)[:CHARACTERS_SHOWN], "", _cell(parts, "mark"))


def _cell(parts: Iterable[Part], tag_if_wrong: str) -> Markup:
    """Made here, not in the template, where tens of thousands of cells would take seconds."""
    elements = []
    for kind, text, is_wrong in parts:
        tag, attribute = tag_if_wrong if is_wrong else "span", f' class="{kind}"' if kind else ""
        elements.append(f"<{tag}{attribute}>{escape(text[:CHARACTERS_SHOWN])}</{tag}>")
    return Markup(" ".join(elements))
