"""Splitting a passage into the tokens that a model analyses."""

import re
import unicodedata
from functools import lru_cache

from .scheme import Token
from .spelling import NUMERAL_SIGNS, letters, spelling_key
from .tables import Tokens

_WORD = r"(?:[^\W_]|[\u0300-\u036f\u0375\u2032])+"
# A word keeps its elision mark or coronis. A pipe would break a table row, so it counts as space.
_TOKEN = re.compile(rf"[ὅὍ],τι\b|{_WORD}(?:[᾽᾿]{_WORD})?['’᾽᾿]?|[^\s|\ufeff\u200b]")
_RELATIVE_FORMS = "ὅς ἥ ὅ οὗ ἧς ᾧ ᾗ ὅν ἥν ὥ οἷν αἷν οἵ αἵ ἅ ὧν οἷς αἷς οὕς ἅς"
_HOSTS_OF_PER = {spelling_key(host) for host in f"εἴ ἐάν ἤν ἄν ἐπεί ἐπειδή {_RELATIVE_FORMS}".split()}


def tokenize(passage: str) -> Tokens:
    """Words and punctuation marks with ids t0, t1, ...; -περ is split from the words that the scheme names."""
    texts = [part for text in _TOKEN.findall(unicodedata.normalize("NFC", passage)) for part in _split_enclitic(text)]
    return Tokens([_token(index, text) for index, text in enumerate(texts)])


@lru_cache(maxsize=50_000)
def _token(index: int, text: str) -> Token:
    """A text is tokenized several times on its way, and checking a row is most of that."""
    return Token(id=f"t{index}", text=text)


def _split_enclitic(word: str) -> list[str]:
    host = word[:-3]
    end = word[-3:]
    return [host, end] if letters(end) == "περ" and spelling_key(host) in _HOSTS_OF_PER else [word]


@lru_cache(maxsize=50_000)
def written_type(text: str) -> str:
    """The tokentype as far as spelling shows it: a split -περ looks lexical."""
    if not letters(text):
        return "punctuation"
    return "numeral" if text.isdigit() or any(sign in text for sign in NUMERAL_SIGNS) else "lexical"
