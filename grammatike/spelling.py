"""When two spellings are the same Greek."""

import unicodedata
from functools import lru_cache

ELISION_MARKS = "'’ʼ᾽᾿‘´`"
NUMERAL_SIGNS = "\u02b9\u0374\u0375\u2032"
_GRAVE, _ACUTE, _MACRON, _BREVE = "\u0300\u0301\u0304\u0306"
_OTHER_SHAPES = dict(zip("ςϲϐϵϑϰµϖϱϕ" + _GRAVE, "σσβεθκμπρφ" + _ACUTE, strict=True))
_VARIANTS = str.maketrans(_OTHER_SHAPES | dict.fromkeys(_MACRON + _BREVE + ELISION_MARKS))


@lru_cache(maxsize=50_000)
def spelling_key(word: str) -> str:
    """Keeps the accents and breathings that tell words apart, and drops what does not."""
    unmarked = word.lower().translate(_VARIANTS)  # before NFD, which would turn a spacing mark into a space
    return unicodedata.normalize("NFD", unmarked).translate(_VARIANTS)


def lemma_key(lemma: str) -> str:
    return without_homonym_digit(spelling_key(lemma))


def without_homonym_digit(lemma: str) -> str:
    return lemma.rstrip("0123456789¹²³⁴ ")


@lru_cache(maxsize=50_000)
def letters(text: str) -> str:
    """Letters and digits alone, without accents, breathings or punctuation."""
    return "".join(char for char in spelling_key(text) if char.isalnum() and char not in NUMERAL_SIGNS)
