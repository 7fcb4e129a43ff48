"""What the reader of each format gives: stretches of text with their places, and a list of what it left out."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

GREEK_LETTERS = (
    "\u0386\u0388-\u03e1\u03f0-\u03f5\u03f9\u1f00-\u1fbc\u1fc2-\u1fcc\u1fd0-\u1fdb\u1fe0-\u1fec\u1ff2-\u1ffc"
)
LETTER = f"[{GREEK_LETTERS}]"
GREEK_LETTER = re.compile(LETTER)
LATIN_LETTER = re.compile("[A-Za-z]")
GAP = "…"
NOT_GREEK = "text in other letters"


@dataclass
class Piece:
    """A line at most, under one citation."""

    text: str
    citation: str
    line: int
    follows_a_break: bool = False  # such as a new speaker, which ends a sentence even without a stop


class LeftOut(defaultdict[str, list[str]]):
    """The text that is not analysed, by kind."""

    def __init__(self) -> None:
        super().__init__(list)

    def note(self, kind: str, text: str) -> None:
        if words := text.split():
            self[kind].append(" ".join(words))


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    return enumerate((line.strip() for line in text.split("\n")), start=1)


def has_an_accent(word: str) -> bool:
    return bool(re.search("[\u0300\u0301\u0342]", unicodedata.normalize("NFD", word)))


def is_mostly_latin(text: str) -> bool:
    """By its letters, so English and Beta Code are too."""
    return len(LATIN_LETTER.findall(text)) > len(GREEK_LETTER.findall(text))
