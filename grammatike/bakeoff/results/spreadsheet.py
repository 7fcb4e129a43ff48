"""Cells as spreadsheets write and read them: text, numbers and formulas."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import reduce

_FORMULA_START = re.compile(r"(^|;)(?=[\s\"]*[=+@-])")  # where lists use semicolons, one starts a new cell
_GUARD = re.compile(r"(^|;)'(?=[\s\"]*[=+@-])")
_NUMBER = re.compile(r"\d[\d.,]*(?:[eE][-+]?\d+)?|[.,]\d+")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")
_CELL = r"(\$?)([A-Z]{1,2})(\$?)(\d{0,7})"
_REFERENCE = re.compile(rf"\"[^\"]*\"|'[^']*'|(?<![\w.!$:]){_CELL}(?::{_CELL})?(?![\w(!.:])", re.IGNORECASE)


def as_text(cell: str) -> str:
    """One line that no spreadsheet will run as a formula."""
    return _FORMULA_START.sub(r"\1'", "".join(char if char.isprintable() else " " for char in cell))


def unguarded(cell: str) -> str:
    return _GUARD.sub(r"\1", cell.strip())


def encode_csv(text: str, had_byte_order_mark: bool = False) -> bytes:
    """UTF-8, with the byte-order mark that Excel needs for more than ASCII."""
    has_other_bytes = re.search("[\udc80-\udcff]", text)  # of a code page, which a new mark would have Excel misread
    needs_mark = had_byte_order_mark if has_other_bytes else not text.isascii()
    return text.encode("utf-8-sig" if needs_mark else "utf-8", errors="surrogateescape")


def shows_decimal_comma(cell: str) -> bool:
    return bool(re.fullmatch(r"[\d. ]*,\d+ ?%?", cell.strip())) and not _GROUPED.fullmatch(cell.strip())


def with_point(cell: str, decimal_comma: bool, whole: bool = False) -> str:
    """A number with a point and no grouping; anything else unchanged. 1,234 goes by its file's `decimal_comma`."""
    digits = re.sub(r"[\s'’\udca0]", "", cell)  # the last is a code page's no-break space
    percent = "%" if digits.endswith("%") else ""
    digits = digits.removesuffix("%")
    if not _NUMBER.fullmatch(digits):
        return cell
    grouped = _GROUPED.fullmatch(digits)
    if grouped and not percent and (whole or digits.count(grouped[1]) > 1 or (grouped[1] == ",") != decimal_comma):
        return digits.replace(grouped[1], "")
    *groups, last = re.split("[.,]", digits)
    if not groups:
        return digits + percent
    is_one_number = len(groups) == 1 or _GROUPED.fullmatch(digits[: -len(last) - 1])
    return f"{''.join(groups)}.{last}{percent}" if is_one_number else cell


def number(cell: str) -> float | None:
    """The value of a cell that `with_point` has been over."""
    if not re.fullmatch(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?%?", cell):
        return None
    return float(cell[:-1]) / 100 if cell.endswith("%") else float(cell)


@dataclass(frozen=True)
class Moves:
    """Keeps formulas on the cells that they meant: rows and columns, from 1, as they were and as they will be."""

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
        if all(rows):
            if max(map(int, rows)) <= self.fixed_rows:
                return match[0]
            rows = list(map(str, self._span(int(rows[0]), int(rows[-1]))))
        starts = [f"{fixed_column}{self._column(column)}{fixed_row}" for fixed_column, column, fixed_row, _ in ends]
        return ":".join(map(str.__add__, starts, rows))

    def _span(self, first: int, last: int) -> tuple[int, int]:
        """A range over all the results stays so. One whose rows are scattered by the sort cannot follow them."""
        moved = {after for before, after in self.rows.items() if first <= before <= last}
        if first < last and self.results_before and all(first <= row <= last for row in self.results_before):
            moved = {*self.results_after, *(row for row in moved if row < min(self.results_after))}
        is_together = moved and max(moved) - min(moved) + 1 == len(moved)
        return (min(moved), max(moved)) if is_together else (first, last)

    def _column(self, name: str) -> str:
        place = reduce(lambda total, letter: total * 26 + ord(letter) - ord("A") + 1, name.upper(), 0)
        if self.columns.get(place, place) == place:
            return name
        high, low = divmod(self.columns[place] - 1, 26)
        return (chr(ord("A") + high - 1) if high else "") + chr(ord("A") + low)
