"""The results CSV: read however a spreadsheet saved it, and merged without losing what people added."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grammatike.bakeoff.roster import STAGES
from grammatike.inputs import InputError, read_text

from .records import Key
from .spreadsheet import as_text, encode_csv, number, shows_decimal_comma, unguarded, with_point

COLUMNS = (
    "label", "provider", "model", "family", "tier", "stage", "n", "mean", "min", "max",
    "field_mean", "relation_mean", "vu_mean", "elapsed_s", "n_calls", "total_cost", "error",
)  # fmt: skip
SCORE_COLUMNS = ("mean", "min", "max", "field_mean", "relation_mean", "vu_mean")
NUMBER_COLUMNS = ("n", *SCORE_COLUMNS, "elapsed_s", "n_calls", "total_cost")
SIZE_LIMIT_MB = 10
_KEY_COLUMNS = {"label", "provider", "stage"}
_HEADER_WITHIN = 200  # rows


@dataclass
class ResultRow:
    cells: dict[str, str]
    own_cells: list[str] = field(default_factory=list)  # under the user's own columns

    def __getitem__(self, column: str) -> str:
        return unguarded(self.cells.get(column, ""))

    @property
    def key(self) -> Key:
        return self["label"], self["provider"].lower(), self["stage"].lower()

    @property
    def is_result(self) -> bool:
        """False for a row of the user's own, such as a note or an average."""
        return all(self.key)

    @property
    def mean(self) -> float | None:
        value = number(self["mean"])
        return value if value is not None and value <= 1 else None

    @property
    def has_scores(self) -> bool:
        return bool(self["mean"])


@dataclass
class ResultsTable:
    rows: list[ResultRow] = field(default_factory=list)
    titles: list[list[str]] = field(default_factory=list)
    own_columns: list[str] = field(default_factory=list)

    def find(self, key: Key) -> ResultRow | None:
        return next((row for row in self.rows if row.key == key), None)

    def merge(self, cells: Mapping[str, str]) -> bool:
        """Add or replace one row, keeping any notes beside it. False if it is an error and scores are there."""
        new = ResultRow({column: as_text(cells.get(column, "")) for column in COLUMNS})
        old = self.find(new.key)
        if old is None:
            self.rows.append(new)
        elif old.has_scores and not new.has_scores:
            return False
        else:
            old.cells = new.cells
        return True

    def to_bytes(self, roster: Sequence[str]) -> bytes:
        place = {label: index for index, label in enumerate(roster)}

        def order(row: ResultRow) -> tuple[int, str, int, str]:
            label, provider, stage = row.key
            if not row.is_result:  # the user's own row: last, in the order it had
                return len(place) + 1, "", 0, ""
            return (
                place.get(label, len(place)),
                label,
                STAGES.index(stage) if stage in STAGES else len(STAGES),
                provider,
            )

        header = [*COLUMNS, *self.own_columns]
        body = [
            [*(row.cells.get(name, "") for name in COLUMNS), *row.own_cells] for row in sorted(self.rows, key=order)
        ]
        text = io.StringIO()
        csv.writer(text).writerows(row + [""] * (len(header) - len(row)) for row in [*self.titles, header, *body])
        return encode_csv(text.getvalue())


def read_results(path: Path) -> ResultsTable:
    try:
        path.stat()  # `exists` would also deny a link that leads back to itself
    except (FileNotFoundError, NotADirectoryError):
        return ResultsTable()
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Choose another --out.") from None
    try:
        return parse_results(read_text(path, SIZE_LIMIT_MB))
    except csv.Error as error:
        raise InputError(
            f"{path} is left untouched: {error}. Fix it and save it as CSV, or choose another --out."
        ) from None


def parse_results(text: str) -> ResultsTable:
    text = re.sub(r'\A"?sep=.*\n', "", text)  # Excel's hint, which would be wrong once we write commas
    if not text.strip(" \t\r\n,;"):
        return ResultsTable()
    delimiter, header_index = _find_header(text)
    lines = _read_lines(text, delimiter)
    header, body = lines[header_index], [line for line in lines[header_index + 1 :] if line]
    names = [_column_name(cell) for cell in header]
    position = {name: names.index(name) for name in COLUMNS if name in names}
    width = max(map(len, [header, *body]))
    if width * len(body) > 10 * SIZE_LIMIT_MB * 1_000_000:
        raise csv.Error(f"a row has {width} cells, too many for a results file")
    own = [index for index in range(width) if index not in position.values()]
    header, *body = (line + [""] * (width - len(line)) for line in [header, *body])
    rows = [ResultRow({name: line[at] for name, at in position.items()}, [line[at] for at in own]) for line in body]
    _use_points(rows)
    return ResultsTable(rows, lines[:header_index], [header[at] for at in own])


def _find_header(text: str) -> tuple[str, int]:
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        for index, line in zip(range(_HEADER_WITHIN), reader, strict=False):
            if _KEY_COLUMNS.issubset(map(_column_name, line)):
                return delimiter, index
    if text.startswith("PK"):
        raise csv.Error("it is a workbook, not a CSV file")
    raise csv.Error("it has no header row with the columns label, provider and stage")


def _read_lines(text: str, delimiter: str) -> list[list[str]]:
    """Strictly, since a stray quotation mark would swallow the rows after it."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    lines, last_good = [], 0
    try:
        for line in reader:
            lines.append(_trimmed(line))
            last_good = reader.line_num
    except csv.Error as error:
        raise csv.Error(f"line {last_good + 1} has a quotation mark out of place ({error})") from None
    return lines


def _column_name(cell: str) -> str:
    return "_".join(cell.replace("\ufeff", "").lower().split())


def _trimmed(line: list[str]) -> list[str]:
    while line and not line[-1].strip():
        line.pop()
    return line


def _use_points(rows: list[ResultRow]) -> None:
    results = [row for row in rows if row.is_result]
    decimal_comma = any(shows_decimal_comma(row[column]) for row in results for column in NUMBER_COLUMNS)
    for row in results:
        for column in row.cells.keys() & NUMBER_COLUMNS:
            cell = row.cells[column]
            is_score = column in SCORE_COLUMNS  # never over 1, so 1,000 is one
            row.cells[column] = with_point(cell, "," in cell if is_score else decimal_comma, column in ("n", "n_calls"))
