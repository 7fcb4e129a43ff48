"""Lines that each begin with their citation: in angle brackets, before a tab, or as a book, chapter and verse."""

import re

from .pieces import GREEK_LETTER, LETTER, LeftOut, Piece, numbered_lines
from .speakers import Sign

NAME = "lines with labels"
SIGNS_OF_A_SPEAKER: set[Sign] = {"capitals"}
_LABELLED = re.compile(
    r"(?:<(?P<bracketed>(?=[^<>]{0,80}[A-Za-z\d])[^<>]{1,80})>"
    r"|(?P<tabbed>(?=[^\t]{0,40}\d)[^\t]{1,40})\t"
    rf"|(?P<spaced>(?:\d ?)?(?:(?:[A-Za-z]{{1,20}}+\.? ?){{1,3}}|{LETTER}{{2,20}}\.? (?=\d+:))"
    r"\d+(?:[.:]\d+){1,3}[a-z]?)(?:\s|$))"
    r"(?P<text>.*)"
)


def recognises(text: str) -> bool:
    """Long verses may have been wrapped, so a label that is more than a number need not be on most lines."""
    lines = [line for _, line in numbered_lines(text) if GREEK_LETTER.search(line) and not line.isupper()]
    labelled = [match for line in lines if (match := _LABELLED.match(line))]
    named = sum(not _label(match)[0].isdigit() or " " in _label(match) for match in labelled)
    return len(labelled) > len(lines) / 2 or named > len(lines) / 8


def read(text: str, name: str, left_out: LeftOut) -> list[Piece]:
    pieces: list[Piece] = []
    for number, line in numbered_lines(text):
        if match := _LABELLED.match(line):
            pieces.append(Piece(match["text"], _label(match), number))
        elif pieces:
            pieces.append(Piece(line, pieces[-1].citation, number))
        else:
            left_out.note("headings", line)
    return pieces


def _label(match: re.Match[str]) -> str:
    return " ".join((match["bracketed"] or match["tabbed"] or match["spaced"]).split()).strip("[]")
