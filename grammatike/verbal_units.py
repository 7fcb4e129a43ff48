"""Which verbal expression each word belongs to. That follows from the relations."""

from .scheme import OPEN, ROOT, Analysis, TokenAnalysis
from .spelling import letters

_UNATTACHED = ("γε", "γ", "δη", "τοι", "περ")  # particles
_OPENS_A_CLAUSE = ("subordinating conjunction", "relative pronoun")


def free_relatives(analysis: Analysis) -> set[str]:
    """The words that open a clause, but whose first relation is a role in the clause above."""
    openers = {row.relatedtoken1 for row in analysis.tokengraph if row.relationship1 == "unit verb"} - {ROOT}
    rows = (row for row in analysis.tokengraph if row.id in openers and row.tokentype != "punctuation")
    return {row.id for row in rows if row.relationship1 not in _OPENS_A_CLAUSE}


def verbal_unit_ids(analysis: Analysis, as_gold: bool = False) -> dict[str, str | None]:
    """The verbalunitid that the rule gives each row; open, if the way to its anchor leads through an open cell.

    Gold may put a relative with no antecedent in either clause, so with `as_gold` its unit is open too.
    """
    belongs_with = _next_steps(analysis, as_gold)
    units: dict[str | None, str | None] = {OPEN: OPEN}
    units |= {unit.id: OPEN if unit.is_open else unit.id for unit in analysis.verbalunits}
    units |= {row.id: OPEN for row in analysis.tokengraph if row.is_open_ellipsis}
    for row in analysis.tokengraph:
        step: str | None = row.id
        path = []
        while step not in units:
            units[step] = None  # also ends a cycle
            path.append(step)
            step = belongs_with.get(step)
        units.update(dict.fromkeys(path, units[step]))
    return {row.id: units[row.id] for row in analysis.tokengraph}


def _next_steps(analysis: Analysis, as_gold: bool) -> dict[str | None, str | None]:
    """For each word, the word whose unit it shares."""
    unsettled = OPEN if any(OPEN in link for row in analysis.tokengraph for link in row.relations) else None
    dependent = {(row.relatedtoken1, row.relationship1): row.id for row in reversed(analysis.tokengraph)}
    relatives = free_relatives(analysis)

    def next_step(row: TokenAnalysis, word_before: str | None) -> str | None:
        if row.has_open_relations:
            return OPEN
        if row.id in relatives:
            return OPEN if as_gold else dependent[row.id, "unit verb"]
        if row.relationship1 in _OPENS_A_CLAUSE:
            if (row.id, "unit verb") not in dependent and (row.id, "complementary infinitive") in dependent:
                return OPEN if as_gold else row.relatedtoken1  # ὥστε with an infinitive, which anchors nothing
            return dependent.get((row.id, "unit verb"), unsettled)
        if row.relationship1 == "genitive absolute":
            return dependent.get((row.id, "circumstantial participle"), unsettled or row.relatedtoken1)
        if row.relations:
            return row.relations[0].target
        # A supplementary participle keeps the unit that it has, since no relation names the verb that it completes.
        return word_before if letters(row.token or "") in _UNATTACHED else row.verbalunitid

    steps: dict[str | None, str | None] = {}
    word_before = None
    for row in analysis.tokengraph:
        if row.tokentype != "punctuation":
            steps[row.id] = next_step(row, word_before)
            if row.token:
                word_before = row.id
    return steps
