"""Rows as pipe tables: a column for each field in gold files and run records, and the label first in prompts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar

from pydantic import RootModel, model_serializer, model_validator

from .cells import LONGEST_CELL, bare, is_label_first, token_row
from .scheme import Row, Token, TokenAnalysis, VerbalExpression

_EMPTY = {"", "-", "–", "—", "_", "null", "none", "n/a"}
_MARKDOWN_RULE = re.compile(r"[\s|:+=-]*")
_BULLET = re.compile(r"^(?:[-*•>]|\d+\.)\s+(?=[|tT`*])")


def split_row(line: str) -> list[str] | None:
    """The cells of a line, or None if it is prose, a header or a Markdown rule."""
    if "|" not in line or _MARKDOWN_RULE.fullmatch(line):
        return None
    cells = [cell.strip().strip("`*") for cell in _BULLET.sub("", line.strip()).strip("`").removeprefix("|").split("|")]
    is_header = cells[0].lower().replace("_", " ") in ("id", "token id", "anchor id", "anchor")
    return None if is_header else cells


def read_row[R: Row](row_type: type[R], cells: list[str]) -> R:
    last = len(row_type.columns()) - 1
    # Surplus cells stay in the last column, where they spoil that cell and nothing else.
    overflow = "|".join(cell for cell in cells[last:] if cell.lower() not in _EMPTY)
    filled = zip(row_type.columns(), [*cells[:last], overflow], strict=False)
    given = {column: cell[:LONGEST_CELL] for column, cell in filled if cell.lower() not in _EMPTY}
    return row_type(**given | {"id": cells[0][:LONGEST_CELL] or "?"})


def read_table[R: Row](row_type: type[R], text: str) -> list[R]:
    return [read_row(row_type, cells) for line in text.splitlines() if (cells := split_row(line))]


def write_table(rows: Iterable[Row], separator: str = "|") -> str:
    return "\n".join(_line(row.cells.values(), separator) for row in rows)


def _line(values: Iterable[str | None], separator: str) -> str:
    cells = [cell or "-" for cell in values]
    while len(cells) > 2 and cells[-1] == "-":
        cells.pop()
    return separator.join(cells)


class Table[R: Row](RootModel[list[R]], Sequence[R]):
    """A sequence of rows in Python, and table text to DSPy."""

    row_type: ClassVar[type[Row]]

    @model_validator(mode="before")
    @classmethod
    def _read(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return [cls._row_of(cells) for line in value.splitlines() if (cells := split_row(line))]

    @classmethod
    def _row_of(cls, cells: list[str]) -> Row:
        return read_row(cls.row_type, cells)

    @model_serializer
    def as_shown(self) -> str:
        """The text that a model is shown."""
        return write_table(self.root)

    @classmethod
    def __get_pydantic_json_schema__(cls, *_: Any) -> dict[str, Any]:
        return {"type": "string"}

    def __iter__(self) -> Iterator[R]:  # type: ignore[override]
        return iter(self.root)

    def __getitem__(self, index: Any) -> Any:
        return self.root[index]

    def __len__(self) -> int:
        return len(self.root)

    def __str__(self) -> str:
        return self.as_shown()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.as_shown()!r})"


class Tokens(Table[Token]):
    row_type = Token


class VerbalUnits(Table[VerbalExpression]):
    row_type = VerbalExpression


class TokenGraph(Table[TokenAnalysis]):
    row_type = TokenAnalysis

    @classmethod
    def _row_of(cls, cells: list[str]) -> Row:
        return token_row(list(map(bare, cells))) if is_label_first(cells) else read_row(TokenAnalysis, cells)

    @model_serializer
    def as_shown(self) -> str:
        """Small models lose their way between adjacent columns of ids, so each head is named beside its label."""
        heads = {row.id: f"{row.token} {row.id}" for row in self.root if row.token}
        lines = []
        for row in self.root:
            links = "; ".join(f"{label or '-'} > {heads.get(head or '', head or '-')}" for label, head in row.relations)
            lemma = next(iter(row.lemmas), None)  # of a gold lemma's variants, the first
            cells = [row.id, row.token, row.tokentype, lemma, links, row.verbalunitid and f"unit {row.verbalunitid}"]
            lines.append(_line(cells, "|"))
        return "\n".join(lines)
