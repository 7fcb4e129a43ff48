"""Whether a headword could be Greek at all, by the laws of accent and breathing. No dictionary is consulted."""

import re
import unicodedata
from functools import lru_cache

_ACUTE, _CIRCUMFLEX, _IOTA_SUBSCRIPT = "\u0301\u0342\u0345"
_BREATHING = "[\u0313\u0314]"
_DIAERESIS = "\u0308"
_AS_CITED = str.maketrans({"\u0300": _ACUTE, "\u0304": None, "\u0306": None})  # no grave, macron or breve
_MARKS = "[\u0300-\u0345]"
_GREEK = re.compile(f"(?:[αεηιουωρ]{_MARKS}*|[α-ω]){{1,60}}")
_DIPHTHONG = f"(?:[αεου]ι|[αεηο]υ)(?!{_DIAERESIS})"
_SYLLABLE = re.compile(f"(?:{_DIPHTHONG}|[αεηιουω]){_MARKS}*")
_OPENING = re.compile(f"(?:{_DIPHTHONG}|[αεηιουω]){_BREATHING}|ρ\u0314|[^αεηιουωρ]")
# A diphthong has its marks on the second vowel. With them on the first, the second needs a diaeresis.
_MARKED_TOO_SOON = re.compile(f"[αεο][{_ACUTE}{_CIRCUMFLEX}][ιυ](?!{_DIAERESIS})")
_ENDING = re.compile(f"[αεηιουωνρςξψ]{_MARKS}*$")
_ATTIC_ENDING = re.compile("(ε|ερ|ελ)ω[ςν]$")  # ἵλεως, δύσερως: long, yet counted as short
_CONTRACTED_ENDING = re.compile("ουργος$")  # from -οεργός, so the accent cannot recede past it
_ENCLITIC_ENDING = re.compile("(τε|δε|περ|θε|γε|τις|ποτε)$")  # ὥστε keeps the accent of ὡς
_PROCLITICS = {"ὁ", "οὐ", "οὐκ", "οὐχ", "εἰ", "ὡς", "ἐν", "εἰς", "ἐς", "ἐκ", "ἐξ"}
_ENCLITICS = {
    "τε",
    "γε",
    "τις",
    "τι",
    "τοι",
    "ποτε",
    "ποθεν",
    "πως",
    "πω",
    "πῃ",
    "πη",
    "που",
    "ποι",
    "περ",
    "κε",
    "νυν",
}


@lru_cache(maxsize=50_000)
def is_well_formed(headword: str) -> bool:
    if headword in _PROCLITICS | _ENCLITICS:
        return True
    word = unicodedata.normalize("NFD", headword.lower()).translate(_AS_CITED)
    if not _GREEK.fullmatch(word) or not _OPENING.match(word) or "ς" in word[:-1]:
        return False
    return bool(_ENDING.search(word)) and not _MARKED_TOO_SOON.search(word) and _has_a_lawful_accent(word)


def _has_a_lawful_accent(word: str) -> bool:
    syllables = _SYLLABLE.findall(word)[::-1]  # the last first
    accented = [place for place, vowel in enumerate(syllables) if _is_accented(vowel)]
    if len(accented) != 1:
        return False
    place = accented[0]
    vowel = syllables[place]
    last = syllables[0]
    if _CIRCUMFLEX in vowel:
        return not _is_short(vowel) and (place == 0 or (place == 1 and not _ends_long(word, last)))
    if place == 1:
        return not (_is_long(vowel) and _is_short(last)) or bool(_ENCLITIC_ENDING.search(word))
    if place == 2 and not _CONTRACTED_ENDING.search(word):
        return not _ends_long(word, last) or bool(_ATTIC_ENDING.search(word))
    return place == 0


def _vowels(syllable: str) -> str:
    return re.sub(_MARKS, "", syllable)


def _is_short(syllable: str) -> bool:
    """α, ι and υ may be either, and so are neither."""
    return _vowels(syllable) in ("ε", "ο")


def _is_long(syllable: str) -> bool:
    return _vowels(syllable) in ("η", "ω") or len(_vowels(syllable)) == 2 or _IOTA_SUBSCRIPT in syllable


def _ends_long(word: str, last: str) -> bool:
    return _is_long(last) and not word.endswith(("αι", "οι"))


def syllables_before_accent(word: str) -> int | None:
    syllables = _SYLLABLE.findall(unicodedata.normalize("NFD", word.lower()).translate(_AS_CITED))
    return next((place for place, vowel in enumerate(syllables) if _is_accented(vowel)), None)


def _is_accented(syllable: str) -> bool:
    return _ACUTE in syllable or _CIRCUMFLEX in syllable
