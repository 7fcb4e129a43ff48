"""The check behind every reader: nothing that is not Greek is sent to a model."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..data.gold_file import MAX_TOKENS
from ..data.sentence import Sentence
from ..inputs import InputError
from ..tokenizer import tokenize
from .pieces import GREEK_LETTER, GREEK_LETTERS, NOT_GREEK, LeftOut, Piece, is_mostly_latin
from .signs import GAPS

_FOREIGN = re.compile(rf"[^\s{GREEK_LETTERS}\u0300-\u036f.,;·:!?()…—–‐‑“”’ʼʹ͵-]")
_CLOSING_TAG = re.compile(r"</[A-Za-z]+>")
_BETA_CODE = re.compile(r"[aeiouhw][)(/\\=]", re.IGNORECASE)
_PROBLEMS_SHOWN = 10


class Problem(NamedTuple):
    at: int
    message: str


def without_other_languages(pieces: list[Piece], name: str, left_out: LeftOut) -> list[Piece]:
    """A line with no Greek in it, such as a title or a translation, is left out."""
    kept = []
    for piece in pieces:
        if tag := _CLOSING_TAG.search(piece.text):
            remedy = "Give the TEI file itself, or a version without markup."
            raise InputError(f"{name}, line {piece.line}: it has markup, {tag[0]}, which may hold notes. {remedy}")
        if not GREEK_LETTER.search(piece.text) and is_mostly_latin(re.sub(GAPS, "", piece.text)):
            left_out.note(NOT_GREEK, piece.text)
            piece = replace(piece, text="")
        kept.append(piece)
    return kept


def problem_in(passage: str) -> Problem | None:
    if foreign := _FOREIGN.search(passage):
        word = passage[: foreign.start()].rpartition(" ")[2] + passage[foreign.start() :].partition(" ")[0]
        return Problem(foreign.start(), f"{word.strip('.,;·:')[:40]} is not in Greek letters; correct or delete it")
    if len(passage) > MAX_TOKENS and len(tokenize(passage)) > MAX_TOKENS:
        return Problem(1, f"the sentence has over {MAX_TOKENS} tokens; divide it with a stop")
    return None


def require_greek(sentences: Sequence[Sentence], name: str, left_out: LeftOut) -> None:
    """A sentence with a problem is only held back. If most have one, the text is not what it was taken for."""
    doubtful = [sentence for sentence in sentences if _FOREIGN.search(sentence.passage)]
    if 2 * len(doubtful) <= len(sentences) and sentences:
        return
    text = " ".join([*left_out[NOT_GREEK], *(sentence.passage for sentence in sentences)])
    if len(_BETA_CODE.findall(text)) > len(text.split()) / 3:
        raise InputError(f"{name} is in Beta Code. Convert it to Unicode Greek.")
    if not sentences:
        raise InputError(f"{name} has no Greek letters in its text. Give Unicode Greek, saved as UTF-8 text.")
    if is_mostly_latin(text):
        raise InputError(f"{name} is in Latin or another language, not Greek. Give the Greek by itself.")
    problems = [f"{name}, {sentence.problem}." for sentence in doubtful[:_PROBLEMS_SHOWN]]
    raise InputError("\n".join([f"{len(doubtful)} of its {len(sentences)} sentences are not wholly Greek.", *problems]))
