"""A sentence set out by verbal unit: a line for each stretch of one unit, indented by its depth."""

from dataclasses import dataclass, field

from .scheme import Analysis, TokenAnalysis, VerbalExpression

_OPENING_MARKS = ("“", "«", "(", "‘")


@dataclass
class Line:
    unit: VerbalExpression | None  # None if no word of the sentence has one
    depth: int
    rows: list[TokenAnalysis] = field(default_factory=list)

    @property
    def has_its_verb(self) -> bool:
        return self.unit is not None and any(row.id == self.unit.id for row in self.rows)


def lines_of(analysis: Analysis) -> list[Line]:
    """Punctuation, and a word whose unit is open, stay with their neighbours."""
    rows = {row.id: row for row in analysis.tokengraph if not row.is_open_ellipsis}
    units = {unit.id: unit for unit in analysis.verbalunits if unit.id in rows and not unit.is_open}
    depths = _depths(units, rows)
    lines = [Line(None, 0)]
    waiting: list[TokenAnalysis] = []
    for row in rows.values():
        unit = units.get(row.id) or units.get(row.verbalunitid or "")
        if unit and lines[-1].unit is None:
            lines[-1] = Line(unit, depths[unit.id], lines[-1].rows)
        elif unit and unit is not lines[-1].unit:
            lines.append(Line(unit, depths[unit.id]))
        waiting.append(row)
        if row.token not in _OPENING_MARKS:
            lines[-1].rows += waiting
            waiting = []
    lines[-1].rows += waiting
    return lines


def _depths(units: dict[str, VerbalExpression], rows: dict[str, TokenAnalysis]) -> dict[str, int]:
    above = {unit_id: _unit_above(unit_id, units, rows) for unit_id in units}
    depths = {}
    for unit_id in units:
        chain = [unit_id]
        while (parent := above[chain[-1]]) and parent not in chain:
            chain.append(parent)
        is_grounded = units[chain[-1]].syntactic_type == "independent"
        depths[unit_id] = len(chain) - 1 if is_grounded else len(chain)
    return depths


def _unit_above(unit_id: str, units: dict[str, VerbalExpression], rows: dict[str, TokenAnalysis]) -> str | None:
    """The first other unit on the way from its verb to the root."""
    row = rows.get(unit_id)
    for _ in rows:  # a cycle ends too
        if (row := rows.get(row.relatedtoken1 or "") if row else None) is None:
            break
        its_unit = row.id if row.id in units else row.verbalunitid
        if its_unit in units and its_unit != unit_id:
            return its_unit
    return None
