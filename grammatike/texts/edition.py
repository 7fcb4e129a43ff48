"""From a text in any format to its sentences."""

import re
import unicodedata
from dataclasses import dataclass

from ..data.gold_file import is_gold_file
from ..data.sentence import Sentence
from ..inputs import InputError
from . import cex, labelled, plain, tei
from .greek_only import require_greek, without_other_languages
from .pieces import LeftOut
from .sentences import sentences_of, with_whole_words
from .signs import without_signs
from .speakers import without_speakers

LIMIT_MB = 20
_FORMATS = (tei, cex, labelled, plain)  # the first that recognises a text reads it


@dataclass(frozen=True)
class Edition:
    format: str
    sentences: list[Sentence]
    left_out: dict[str, list[str]]  # by kind


def read_edition(text: str, name: str = "The text") -> Edition:
    """TEI, CEX, lines with labels or plain text. Raises InputError if it cannot be read with certainty."""
    if len(text.encode(errors="replace")) > LIMIT_MB * 1_000_000:
        raise InputError(f"{name} is over the limit of {LIMIT_MB} MB. Check that it is the right file, or split it.")
    text = re.sub("\r\n?|[\v\x85\u2028\u2029]", "\n", re.sub("[\0\f\x1a\ufeff]", "", text))
    text = unicodedata.normalize("NFC", text)
    if is_gold_file(text):
        raise InputError(f"{name} is a gold file, not an edition. Give the text that it was made from.")
    reader = next(it for it in _FORMATS if it.recognises(text))
    left_out = LeftOut()
    pieces = reader.read(text, name, left_out)
    pieces = without_other_languages(pieces, name, left_out)
    for piece in pieces:
        piece.text = without_signs(piece.text, left_out)
    sentences = sentences_of(with_whole_words(without_speakers(pieces, reader.SIGNS_OF_A_SPEAKER, left_out)))
    require_greek(sentences, name, left_out)
    return Edition(reader.NAME, sentences, dict(left_out))


def split_sentences(text: str, name: str = "The text") -> list[Sentence]:
    return read_edition(text, name).sentences
