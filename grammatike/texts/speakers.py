"""Speakers and headings that no markup sets apart. Each ends the sentence before it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from .pieces import LETTER, LeftOut, Piece

_AFTER_A_STOP = r"(?:^|(?<=[.;·:!?—–…] )|(?<=[.;·:!?][”»’\"] ))"
_MAY_BE_ABBREVIATED = re.compile(rf"{_AFTER_A_STOP}({LETTER}+(?: {LETTER}+)?) ?[.:](?= |$)")
_MAY_BE_A_NAME = re.compile(rf"{LETTER}{{2,}}(?=:| |$)")
_ACCENT = re.compile("[\u0300\u0301\u0342]")
_SHORTEST_NAME = 4  # letters; ναί is none


def without_speakers(pieces: list[Piece], left_out: LeftOut) -> list[Piece]:
    if " ".join(piece.text for piece in pieces).isupper():  # an inscription, where capitals mark nothing
        return pieces
    names = Counter(_name_before(piece.text) for piece in pieces)
    kept: list[Piece] = []
    for piece in pieces:
        name = _name_before(piece.text)
        if _is_a_heading(piece.text):
            left_out.note("headings", piece.text)
            piece = replace(piece, text="", follows_a_break=True)
        elif name and names[name] > 1:  # once, it may be the first word of a book
            left_out.note("speakers", name)
            piece = replace(piece, text=piece.text.removeprefix(name).lstrip(": "), follows_a_break=True)
        kept += _speeches(piece, left_out)
    return kept


def _is_a_heading(text: str) -> bool:
    """A word may be broken after its first letter."""
    return text.isupper() and not text.endswith("-") and len(re.findall(LETTER, text)) > 1


def _name_before(text: str) -> str | None:
    """A word in capitals; or a name that stands alone, or before a colon."""
    if not (match := _MAY_BE_A_NAME.match(text)):
        return None
    word = match[0]
    stands_apart = text[match.end() :][:1] in ("", ":")
    return word if word.isupper() or (word.istitle() and stands_apart and len(word) >= _SHORTEST_NAME) else None


def _speeches(piece: Piece, left_out: LeftOut) -> Iterator[Piece]:
    """Divided at each abbreviated name. A whole word would have an accent."""
    start = 0
    follows_a_break = piece.follows_a_break
    for match in _MAY_BE_ABBREVIATED.finditer(piece.text):
        name = match[1]
        is_abbreviated = name.istitle() and not _ACCENT.search(unicodedata.normalize("NFD", name))
        if name.isupper() or is_abbreviated:
            left_out.note("speakers", match[0])
            yield replace(piece, text=piece.text[start : match.start()].strip(), follows_a_break=follows_a_break)
            start = match.end()
            follows_a_break = True
    yield replace(piece, text=piece.text[start:].strip(), follows_a_break=follows_a_break)
