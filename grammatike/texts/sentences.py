"""Pieces made into sentences. One ends at a stop, a question mark, a raised point or a break."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from itertools import accumulate

from ..data.sentence import Sentence
from .greek_only import problem_in
from .marks import with_regular_marks
from .pieces import GAP, GREEK_LETTER, LETTER, Piece, has_an_accent

_BREAK = "\n"
_STRETCH = re.compile(r"[^.;·:!?\n]*+(?:[.;·:!?]+(?: ?[”)])*|\n|$)")
_BROKEN_WORD = re.compile(rf"(?<!{LETTER})({LETTER}++)[-‐‑] ({LETTER}+)")
_LONGEST_WORD = 60
_BREATHING = re.compile("[\u0313\u0314]")


def with_whole_words(pieces: list[Piece]) -> list[Piece]:
    """Those that have text. A word that is hyphenated goes whole into the piece where it begins."""
    kept: list[Piece] = []
    follows_a_break = False
    for piece in pieces:
        follows_a_break |= piece.follows_a_break
        piece.text = _BROKEN_WORD.sub(lambda it: _mended(it[1], it[2]) or it[0], piece.text)
        first_word, _, rest = piece.text.partition(" ")
        broken = (
            _BROKEN_WORD.search(f"{kept[-1].text[-_LONGEST_WORD:].rpartition(' ')[2]} {first_word}") if kept else None
        )
        if broken and (word := _mended(broken[1], first_word)):
            kept[-1].text = kept[-1].text[: -len(broken[1]) - 1] + word
            piece.text = rest
            follows_a_break = False
        if piece.text:
            piece.follows_a_break = follows_a_break
            follows_a_break = False
            kept.append(piece)
    return kept


def _mended(head: str, tail: str) -> str | None:
    """None if the hyphen is a dash. Older editions write προς- and ἔρ-ῥιψε."""
    is_a_whole_word = head.endswith("ς") and has_an_accent(head)
    begins_a_word = tail[0] != "ῥ" and _BREATHING.search(unicodedata.normalize("NFD", tail[0]))
    if is_a_whole_word or begins_a_word or (tail[0].isupper() and not head[-1].isupper()):
        return None
    return re.sub("ς$", "σ", head) + tail


def sentences_of(pieces: list[Piece]) -> list[Sentence]:
    texts = [f"{_BREAK if piece.follows_a_break else ' '}{piece.text}" for piece in pieces]
    ends = list(accumulate(map(len, texts)))
    text = with_regular_marks("".join(texts))
    sentences: list[Sentence] = []
    seen = Counter[str]()
    for stretch in _STRETCH.finditer(text):
        if not (first_letter := GREEK_LETTER.search(stretch[0])):
            continue
        citation = pieces[bisect_right(ends, stretch.start() + first_letter.start())].citation
        seen[citation] += 1
        slug = f"{citation} ({seen[citation]})" if citation else str(len(sentences) + 1)
        problem = ""
        if found := problem_in(stretch[0]):
            problem = f"line {pieces[bisect_right(ends, stretch.start() + found.at)].line}: {found.message}"
        sentences.append(Sentence(citation, slug, _tidy(stretch[0]), problem))
    return sentences


def _tidy(passage: str) -> str:
    passage = re.sub(rf"{GAP}(?:[ —–-]*{GAP})+", GAP, " ".join(passage.split()))
    passage = re.sub(r" (?=[.,;·:!?”)])|(?<=[“(]) ", "", passage)
    return re.sub(rf"(?<={LETTER})’(?={LETTER})", "’ ", passage).lstrip(", ")
