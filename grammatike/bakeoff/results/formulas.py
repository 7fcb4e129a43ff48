"""Keeping a user's formulas on the cells that they meant, when rows are sorted and columns moved."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import reduce

_CELL = r"(\$?)([A-Z]{1,2})(\$?)(\d{0,7})"
_REFERENCE = re.compile(rf"\"[^\"]*\"|'[^']*'|(?<![\w.!$:]){_CELL}(?::{_CELL})?(?![\w(!.:])", re.IGNORECASE)


@dataclass(frozen=True)
class Moves:
    """Rows and columns, counted from 1, where they were and where they will be."""

    rows: Mapping[int, int]
    columns: Mapping[int, int]
    fixed_rows: int  # the titles, whose columns stay as they are
    results_before: Collection[int]
    results_after: Collection[int]

    def follow(self, cell: str) -> str:
        return _REFERENCE.sub(self._moved, cell) if cell.startswith("=") else cell

    def _moved(self, match: re.Match[str]) -> str:
        ends = [end for end in (match.groups()[:4], match.groups()[4:]) if end[1]]
        if not ends or (len(ends) == 1 and not ends[0][3]):  # quoted text, or a name
            return match[0]
        rows = [row for *_, row in ends]
        if all(rows) and max(map(int, rows)) <= self.fixed_rows:
            return match[0]
        if all(rows):
            rows = list(map(str, self._span(int(rows[0]), int(rows[-1]))))
        return ":".join(
            f"{fixed_column}{self._column(column)}{fixed_row}{row}"
            for (fixed_column, column, fixed_row, _), row in zip(ends, rows, strict=False)
        )

    def _span(self, first: int, last: int) -> tuple[int, int]:
        """A range over all the results stays so. One whose rows are scattered by the sort cannot follow them."""
        moved = {after for before, after in self.rows.items() if first <= before <= last}
        if first < last and self.results_before and all(first <= row <= last for row in self.results_before):
            moved = {*self.results_after, *(row for row in moved if row < min(self.results_after))}
        is_together = moved and max(moved) - min(moved) + 1 == len(moved)
        return (min(moved), max(moved)) if is_together else (first, last)

    def _column(self, name: str) -> str:
        number = reduce(lambda total, letter: total * 26 + ord(letter) - ord("A") + 1, name.upper(), 0)
        if self.columns.get(number, number) == number:
            return name
        high, low = divmod(self.columns[number] - 1, 26)
        return (chr(ord("A") + high - 1) if high else "") + chr(ord("A") + low)
