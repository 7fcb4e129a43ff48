"""Cells as spreadsheets write and read them."""

import re

_FORMULA_START = re.compile(r"(^|;)(?=[\s\"]*[=+@-])")  # where lists use semicolons, one starts a new cell
_GUARD = re.compile(r"(^|;)'(?=[\s\"]*[=+@-])")
_NUMBER = re.compile(r"\d[\d.,]*(?:[eE][-+]?\d+)?|[.,]\d+")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")


def as_text(cell: str) -> str:
    """One line that no spreadsheet will run as a formula."""
    return _FORMULA_START.sub(r"\1'", "".join(char if char.isprintable() else " " for char in cell))


def unguarded(cell: str) -> str:
    return _GUARD.sub(r"\1", cell.strip())


def encode_csv(text: str, had_byte_order_mark: bool = False) -> bytes:
    """UTF-8, with the byte-order mark that Excel needs for more than ASCII.

    Bytes of a code page go back as they came, and then no mark is added: it would make Excel misread them.
    """
    has_other_bytes = re.search("[\udc80-\udcff]", text)
    needs_mark = had_byte_order_mark if has_other_bytes else not text.isascii()
    return text.encode("utf-8-sig" if needs_mark else "utf-8", errors="surrogateescape")


def shows_decimal_comma(cell: str) -> bool:
    return bool(re.fullmatch(r"[\d. ]*,\d+ ?%?", cell.strip())) and not _GROUPED.fullmatch(cell.strip())


def with_point(cell: str, decimal_comma: bool, whole: bool = False) -> str:
    """A number with a decimal point and no grouping; anything else unchanged.

    Only a cell like 1,234 needs `decimal_comma`, the habit of the rest of its file.
    """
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
