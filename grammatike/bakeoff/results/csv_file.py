"""The results CSV: read however a spreadsheet saved it, and merged without losing what people added."""

import codecs
import csv
import io
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from grammatike import InputError
from grammatike.inputs import decoded, read_bytes

from .formulas import Moves
from .runs import Key
from .spreadsheet import as_text, encode_csv, number, shows_decimal_comma, unguarded, with_point

COLUMNS = (
    "label", "provider", "model", "family", "tier", "stage", "n", "mean", "min", "max",
    "field_mean", "relation_mean", "vu_mean", "elapsed_s", "n_calls", "total_cost", "error",
)  # fmt: skip
SCORE_COLUMNS = ("mean", "min", "max", "field_mean", "relation_mean", "vu_mean")
NUMBER_COLUMNS = ("n", *SCORE_COLUMNS, "elapsed_s", "n_calls", "total_cost")
SIZE_LIMIT_MB = 10
_KEY_COLUMNS = {"label", "provider", "stage"}
_NOT_CSV = (".xlsx", ".xls", ".xlsm", ".xlsb", ".ods", ".numbers", ".json", ".html", ".xml", ".pdf", ".docx")
_HEADER_WITHIN = 200  # rows


@dataclass
class ResultRow:
    cells: dict[str, str]
    own_cells: list[str] = field(default_factory=list)  # under the user's own columns
    line: int | None = None  # where a spreadsheet showed it, counted from 1

    def __getitem__(self, column: str) -> str:
        return unguarded(self.cells.get(column, ""))

    @property
    def key(self) -> Key:
        return Key(self["label"], self["provider"].lower(), self["stage"].lower())

    @property
    def is_result(self) -> bool:
        """False for a row of the user's own, such as a note or an average."""
        return all(self.key)

    @property
    def mean(self) -> float | None:
        value = number(self["mean"])
        return value if value is not None and value <= 1 else None

    def shows(self, cells: Mapping[str, str]) -> bool:
        """Whether it has these scores. A column that the user has emptied or removed does not count."""
        columns = [column for column in SCORE_COLUMNS if self[column] or column == "mean"]
        return all(_is_rounded_from(self[column], cells[column]) for column in columns)

    @property
    def has_scores(self) -> bool:
        return bool(self["mean"])


def _is_rounded_from(shown: str, exact: str) -> bool:
    """To as many places as a spreadsheet has left it."""
    places = len(shown.rstrip("%").partition(".")[2]) + (2 if shown.endswith("%") else 0)
    value = number(shown)
    return value is not None and bool(exact) and abs(value - float(exact)) <= 0.5 / 10 ** max(2, places) + 1e-9


@dataclass
class ResultsTable:
    rows: list[ResultRow] = field(default_factory=list)
    titles: list[list[str]] = field(default_factory=list)
    own_columns: list[str] = field(default_factory=list)
    places: dict[int, int] = field(default_factory=dict)  # of each column, as it was read and as it is written
    had_byte_order_mark: bool = False

    def find(self, key: Key) -> ResultRow | None:
        return next((row for row in self.rows if row.key == key), None)

    def merge(self, cells: Mapping[str, str], as_last_written: Mapping[str, str] | None = None) -> bool:
        """Add or replace one row, keeping what the user typed there. False if it is an error and scores are there."""
        new = ResultRow({column: as_text(cells.get(column, "")) for column in COLUMNS})
        old = self.find(new.key)
        if old is None:
            self.rows.append(new)
        elif old.has_scores and not new.has_scores:
            return False
        else:
            written = as_last_written or {}
            is_known_row = old["model"] in ("", new["model"], written.get("model"))  # else they are another model's
            for column in "family", "tier":
                if is_known_row and old[column] not in ("", written.get(column)):
                    new.cells[column] = old.cells[column]
            old.cells = new.cells
        for column in cells:
            if column not in COLUMNS:  # a confirmation's, after the 17
                self._set_own_cell(old or new, column, cells[column])
        return True

    def _set_own_cell(self, row: ResultRow, column: str, cell: str) -> None:
        if column not in self.own_columns:
            self.own_columns.append(column)
        row.own_cells += [""] * (len(self.own_columns) - len(row.own_cells))
        is_number = number(cell.removeprefix("-")) is not None
        row.own_cells[self.own_columns.index(column)] = cell if is_number else as_text(cell)

    def to_bytes(self, labels: Sequence[str], stages: Sequence[str]) -> bytes:
        rows = sorted((row for row in self.rows if row.is_result), key=lambda row: _order(row.key, labels, stages))
        rows += [row for row in self.rows if not row.is_result]  # the user's own
        top = len(self.titles) + 1
        header = [*COLUMNS, *self.own_columns]
        placed = list(enumerate(rows, start=top + 1))
        moves = Moves(
            rows={line: line for line in range(1, top + 1)} | {row.line: at for at, row in placed if row.line},
            columns=self.places,
            fixed_rows=top - 1,
            results_before=[row.line for row in rows if row.line and row.is_result],
            results_after=[at for at, row in placed if row.is_result],
        )
        body = [[*(row.cells.get(name, "") for name in COLUMNS), *row.own_cells] for row in rows]
        text = io.StringIO()
        lines = [*self.titles, header, *body]
        csv.writer(text).writerows([*map(moves.follow, line), *[""] * (len(header) - len(line))] for line in lines)
        return encode_csv(text.getvalue(), self.had_byte_order_mark)


def _order(key: Key, labels: Sequence[str], stages: Sequence[str]) -> tuple[int, str, int, str]:
    """Labels and stages that we do not know come last."""
    return [*labels, key.label].index(key.label), key.label, [*stages, key.stage].index(key.stage), key.provider


def require_writable(path: Path) -> None:
    if path.suffix.lower() in _NOT_CSV:
        raise InputError(f"The results are CSV text, not {path.suffix}. Give --out {path.with_suffix('.csv')}.")
    if path.is_file() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise InputError(f"{path} is read-only. Make it writable, or choose another --out.")


def read_results(path: Path) -> ResultsTable:
    try:
        path.stat()  # `exists` would also deny a link that leads back to itself
    except FileNotFoundError, NotADirectoryError:
        return ResultsTable()
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Choose another --out.") from None
    data = read_bytes(path, SIZE_LIMIT_MB)
    try:
        table = parse_results(decoded(data, path, errors="surrogateescape"))
    except csv.Error as error:
        remedy = "Fix it and save it as CSV, or choose another --out."
        raise InputError(f"{path} is left untouched: {error}. {remedy}") from None
    return replace(table, had_byte_order_mark=data.startswith(codecs.BOM_UTF8))


def parse_results(text: str) -> ResultsTable:
    text = re.sub(r'\A"?sep=.*\n', "", text)  # Excel's hint, which would be wrong once we write commas
    if not text.strip(" \t\r\n,;"):
        return ResultsTable()
    delimiter, header_index = _find_header(text)
    lines = _read_lines(text, delimiter)
    header = lines[header_index]
    body = {at + 1: line for at, line in enumerate(lines) if line and at > header_index}
    position = _our_columns(header)
    width = max(map(len, lines[header_index:]))
    if width * len(body) > 10 * SIZE_LIMIT_MB * 1_000_000:
        raise csv.Error(f"a row has {width} cells, too many for a results file")
    own = [index for index in range(width) if index not in position.values()]
    for line in header, *body.values():
        line += [""] * (width - len(line))
    rows = [
        ResultRow({name: line[at] for name, at in position.items()}, [line[at] for at in own], number)
        for number, line in body.items()
    ]
    _use_points(rows)
    places = {at + 1: COLUMNS.index(name) + 1 for name, at in position.items()}
    places |= {at + 1: len(COLUMNS) + rank for rank, at in enumerate(own, start=1)}
    return ResultsTable(rows, lines[:header_index], [header[at] for at in own], places)


def _our_columns(header: list[str]) -> dict[str, int]:
    """If a column of the user's has one of our names, ours is the one spelt as we spell it, or else in its place."""
    names = list(map(_column_name, header))

    def likeness_to_ours(at: int) -> tuple[bool, bool]:
        is_spelt_as_ours = header[at] == names[at]
        follows_as_ours = ["", *names][at] == ["", *COLUMNS][COLUMNS.index(names[at])]
        return is_spelt_as_ours, follows_as_ours

    places = {name: [at for at, it in enumerate(names) if it == name] for name in COLUMNS}
    return {name: max(found, key=likeness_to_ours) for name, found in places.items() if found}


def _find_header(text: str) -> tuple[str, int]:
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        for index, line in zip(range(_HEADER_WITHIN), reader, strict=False):
            if _KEY_COLUMNS.issubset(map(_column_name, line)):
                return delimiter, index
    no_header = "it has no header row with the columns label, provider and stage"
    raise csv.Error("it is a workbook, not a CSV file" if text.startswith("PK") else no_header)


def _read_lines(text: str, delimiter: str) -> list[list[str]]:
    """Strictly, since a stray quotation mark would swallow the rows after it."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    lines = []
    last_good = 0
    try:
        for line in reader:
            while line and not line[-1].strip():
                line.pop()
            lines.append(line)
            last_good = reader.line_num
    except csv.Error as error:
        raise csv.Error(f"line {last_good + 1} has a quotation mark out of place ({error})") from None
    return lines


def _column_name(cell: str) -> str:
    return "_".join(cell.replace("\ufeff", "").lower().split())


def _use_points(rows: list[ResultRow]) -> None:
    results = [row for row in rows if row.is_result]
    decimal_comma = any(shows_decimal_comma(row[column]) for row in results for column in NUMBER_COLUMNS)
    for row in results:
        for column in row.cells.keys() & NUMBER_COLUMNS:
            cell = row.cells[column]
            is_score = column in SCORE_COLUMNS  # never over 1, so 1,000 is one
            row.cells[column] = with_point(cell, "," in cell if is_score else decimal_comma, column in ("n", "n_calls"))
