"""Setting an analysis beside the gold: what is right, what is wrong, and the scores that follow."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal, NamedTuple

from .scheme import IMPLIED_TYPES, OPEN, ROOT, Analysis, Relation, TokenAnalysis, VerbalExpression
from .spelling import lemma_key, letters

FIELD_WEIGHT = 0.2
RELATION_WEIGHT = 0.5
VU_WEIGHT = 0.3
MOST_INVENTED_NAMED = 30  # all of them cost, but a runaway reply can have thousands

type Aspect = Literal["row", "tokentype", "lemma", "verbalunitid", "relation", "syntactic_type", "semantic_type"]


class Mistake(NamedTuple):
    id: str  # the gold row's, or the answer's own for an invented row
    aspect: Aspect
    expected: str | None  # for a relation, its label
    given: str | None
    message: str


@dataclass
class Tally:
    right: int = 0
    out_of: int = 0

    def count(self, is_right: bool, weight: int = 1) -> bool:
        self.right += is_right * weight
        self.out_of += weight
        return is_right

    @property
    def score(self) -> float | None:
        """None if every cell of its kind is open."""
        return self.right / self.out_of if self.out_of else None


def pair_rows(
    gold: Sequence[TokenAnalysis], answer: Sequence[TokenAnalysis]
) -> tuple[dict[str, TokenAnalysis], list[TokenAnalysis]]:
    """The answer's row for each gold id, and its invented rows. Implied tokens pair by kind and order."""
    written = {row.id for row in gold if row.tokentype not in IMPLIED_TYPES and not row.is_open_ellipsis}
    implied: dict[str | None, list[str]] = defaultdict(list)
    for row in gold:
        if row.id not in written:
            implied[row.tokentype].append(row.id)
    paired = {}
    invented = []
    seen = set()
    for row in answer:
        if row.id in seen:
            invented.append(row)
        elif row.id in written:
            paired[row.id] = row
        elif implied[row.tokentype] and row.tokentype != OPEN:
            paired[implied[row.tokentype].pop(0)] = row
        elif implied[OPEN] and row.tokentype in IMPLIED_TYPES:
            paired[implied[OPEN].pop(0)] = row
        else:
            invented.append(row)
        seen.add(row.id)
    return paired, invented


class Comparison:
    """Tallies for the three sub-scores, and each mistake behind them."""

    def __init__(self, gold: Analysis, answer: Analysis) -> None:
        self.fields = Tally()
        self.relations = Tally()
        self.units = Tally()
        self._gold_rows = {row.id: row for row in gold.tokengraph}
        paired, invented = pair_rows(gold.tokengraph, answer.tokengraph)
        self._gold_ids = {row.id: gold_id for gold_id, row in paired.items()}
        self._wrong_words = {at for at, row in paired.items() if _is_another_word(self._gold_rows[at], row)}
        self.mistakes = [mistake for row in gold.tokengraph for mistake in self._check_row(row, paired.get(row.id))]
        self.mistakes += list(map(self._charge_invented, invented))[:MOST_INVENTED_NAMED]
        of_units = list(self._check_units(gold.verbalunits, answer.verbalunits))
        self.mistakes += of_units[: 2 * len(gold.verbalunits) + MOST_INVENTED_NAMED]

    @property
    def score(self) -> float:
        tallies = (FIELD_WEIGHT, self.fields), (RELATION_WEIGHT, self.relations), (VU_WEIGHT, self.units)
        parts = [(weight, tally.score) for weight, tally in tallies if tally.score is not None]
        blend = sum(weight * score for weight, score in parts) / (sum(weight for weight, _ in parts) or 1)
        return round(blend, 12)  # so that a perfect answer is exactly 1.0

    def _gold_id(self, answer_id: str | None) -> str | None:
        """What an id of the answer is called in the gold. An unpaired implied id must match nothing."""
        if answer_id in self._gold_ids:
            return self._gold_ids[answer_id]
        is_gold_implied = answer_id in self._gold_rows and self._gold_rows[answer_id].tokentype in IMPLIED_TYPES
        return f"another {answer_id}" if is_gold_implied else answer_id

    def _name(self, gold_id: str | None) -> str:
        return self._gold_rows[gold_id].name if gold_id in self._gold_rows else gold_id or "nothing"

    def _describe(self, relation: Relation) -> str:
        return f"'{relation.label or '-'}' to {ROOT if relation.target == ROOT else self._name(relation.target)}"

    def _check_row(self, gold: TokenAnalysis, row: TokenAnalysis | None) -> Iterator[Mistake]:
        if gold.is_open_ellipsis:
            return
        if row is None or gold.id in self._wrong_words:
            self.fields.count(False, sum(cell not in (None, OPEN) for cell in _fields(gold)))
            in_vain = len(set(row.relations)) if row and not gold.has_open_relations else 0
            self.relations.count(False, len(_settled(gold)) + in_vain)
            fault = f"the row is for another word, {row.token}" if row else "the row is missing"
            expected = "".join(f"; expected {self._describe(relation)}" for relation in _settled(gold))
            yield Mistake(gold.id, "row", gold.token, row.token if row else None, f"{gold.name}: {fault}{expected}")
            return
        accepted = set(map(lemma_key, gold.lemmas))
        unit = self._gold_id(row.verbalunitid)
        checks: list[tuple[Aspect, str | None, str | None, bool]] = [
            ("tokentype", gold.tokentype, row.tokentype, gold.tokentype == row.tokentype),
            ("lemma", gold.lemma, row.lemma, bool(row.lemma) and accepted.issuperset(map(lemma_key, row.lemmas))),
            ("verbalunitid", gold.verbalunitid, unit, gold.verbalunitid == unit),
        ]
        for aspect, wanted, given, is_right in checks:
            if wanted not in (None, OPEN) and not self.fields.count(is_right):
                show = self._name if aspect == "verbalunitid" else lambda text: text or "empty"
                message = f"{gold.name}: {aspect} should be {show(wanted)}, not {show(given)}"
                yield Mistake(gold.id, aspect, wanted, given, message)
        if not gold.has_open_relations:
            yield from self._check_relations(gold, row)

    def _check_relations(self, gold: TokenAnalysis, row: TokenAnalysis) -> Iterator[Mistake]:
        extra = list(dict.fromkeys(Relation(label, self._gold_id(target)) for label, target in row.relations))
        missing = []
        for wanted in sorted(_settled(gold), key=lambda relation: relation.target == OPEN):
            matches = [it for it in extra if it.label == wanted.label and wanted.target in (it.target, OPEN)]
            if self.relations.count(bool(matches)):
                extra.remove(matches[0])
            else:
                missing.append(wanted)
        if len(_settled(gold)) < len(set(gold.relations)):  # the second relation is open
            extra = extra[: len(missing)]
        self.relations.count(False, len(extra))
        extra.sort(key=lambda relation: not missing or relation.label != missing[0].label)  # pair like with like
        for lost, added in zip_longest(missing, extra):
            expected = f"expected {self._describe(lost)}" if lost else "expected no further relation"
            found = f"found {self._describe(added)}" if added else "which is missing"
            message = f"{gold.name}: {expected}, {found}"
            yield Mistake(gold.id, "relation", lost.label if lost else None, added.label if added else None, message)

    def _charge_invented(self, row: TokenAnalysis) -> Mistake:
        self.fields.count(False, max(1, sum(map(bool, _fields(row)))))
        self.relations.count(False, len(set(row.relations)))
        return Mistake(row.id, "row", None, row.token, f"{row.name}: this row is invented or repeated; leave it out")

    def _check_units(self, gold: Sequence[VerbalExpression], answer: Sequence[VerbalExpression]) -> Iterator[Mistake]:
        ellipses = [row.id for row in self._gold_rows.values() if row.is_open_ellipsis]
        unmatched = {row_id: VerbalExpression(id=row_id, syntactic_type=OPEN) for row_id in ellipses}
        unmatched |= {unit.id: unit for unit in gold if unit.id not in ellipses}
        for unit in answer:
            anchor = self._gold_id(unit.id) or unit.id
            if anchor not in unmatched or anchor in self._wrong_words:
                self.units.count(False, 2)
                message = f"{self._name(anchor)}: this verbal expression is invented or repeated; leave it out"
                yield Mistake(anchor, "syntactic_type", None, unit.syntactic_type, message)
                continue
            expected = unmatched.pop(anchor)
            for aspect in "syntactic_type", "semantic_type":
                wanted = getattr(expected, aspect)
                given = getattr(unit, aspect)
                if wanted not in (None, OPEN) and not self.units.count(wanted == given):
                    message = f"{self._name(anchor)}: {aspect} should be {wanted}, not {given or 'empty'}"
                    yield Mistake(anchor, aspect, wanted, given, message)
        for unit in unmatched.values():
            if not unit.is_open:
                self.units.count(False, (unit.syntactic_type != OPEN) + (unit.semantic_type != OPEN))
                fault = f"should anchor a verbal expression, {unit.syntactic_type}, {unit.semantic_type}"
                yield Mistake(unit.id, "syntactic_type", unit.syntactic_type, None, f"{self._name(unit.id)}: {fault}")


def _fields(row: TokenAnalysis) -> tuple[str | None, ...]:
    return row.tokentype, row.lemma, row.verbalunitid


def _settled(gold: TokenAnalysis) -> list[Relation]:
    if gold.has_open_relations:
        return []
    return [link for link in dict.fromkeys(gold.relations) if link.label not in (OPEN, None)]


def _is_another_word(gold: TokenAnalysis, row: TokenAnalysis) -> bool:
    return bool(gold.token and row.token) and letters(gold.token or "") != letters(row.token or "")
