"""Greek as editors print it, made into sentences that the tokenizer reads rightly."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

from ..cells import GREEK
from ..inputs import InputError
from ..spelling import letters

_LETTER = "[\u0386\u0388-\u03e1\u03f2\u03f9\u1f00-\u1fbc\u1fc2-\u1fcc\u1fd0-\u1fdb\u1fe0-\u1fec\u1ff2-\u1ffc]"
_MARK = "['’ʼ᾽᾿‘´`΄′\u0313]"
_VOWELS = tuple("αεηιουω")
_SECTION = re.compile(r"[\[({]?(?:§\s*)?(?<!\w)(\d+[a-e]?(?:[.:]\d+[a-e]?)*)(?!\w*[A-Za-z])[\])}]?")
_EDITORS_SIGNS = re.compile("[][⟨⟩〈〉<>{}⟦⟧⌊⌋†*|\u0323\u00ad\ufeff\u200b]")
_NUMERAL = re.compile("(͵[α-θϛ])?[ρστυφχψωϡ]?[ικλμνξοπϟϙ]?([α-θϛ]|στ)?")
_SHORTEST_ELIDED = {"δ", "τ", "θ", "γ", "μ", "σ", "κ", "χ"}  # each is also a numeral
_ELIDED_WITH_A_WORDS_ENDING = {"δι", "παρ", "αρ", "τιν", "ιν", "ουδεν", "μηδεν", "περ", "ετερ", "δευρ"}
_END = re.compile(r"(?:(?<!\.)(?<!\. )\.(?! ?\.)|[;·:!?])[”»)]*|\n\s*\n")
_CITED = re.compile("\0([^\0]*)\0")
_HYPHENATED = re.compile(rf"(?<={_LETTER})[-‐‑]([ \t]*\0[^\0]*\0)?[ \t]*\n[ \t]*(\0[^\0]*\0)?[ \t]*({_LETTER}+)")


@dataclass(frozen=True)
class Sentence:
    citation: str  # the section in which it begins; empty if the text has no numbers
    slug: str  # the citation, made unique
    passage: str


def split_sentences(text: str, name: str = "The text") -> list[Sentence]:
    """At every stop, question mark, raised point and blank line. A stretch with no Greek is left out."""
    if not GREEK.search(text):
        if len(re.findall(r"[aeiouhw][)(/\\=]", text, re.IGNORECASE)) > len(text.split()) / 3:
            raise InputError(f"{name} is in Beta Code. Convert it to Unicode Greek.")
        raise InputError(f"{name} has no Greek letters. Give Unicode Greek, saved as UTF-8 text.")
    sentences: list[Sentence] = []
    text, start, section = _regular(text) + "\n\n", 0, ""
    seen: Counter[str] = Counter()
    for end in _END.finditer(_CITED.sub(lambda number: "\0" * len(number[0]), text)):
        stretch, start = text[start : end.end()], end.end()
        opening = re.split(_LETTER, stretch, maxsplit=1)[0]
        citation, section = [section, *_CITED.findall(opening)][-1], [section, *_CITED.findall(stretch)][-1]
        if GREEK.search(stretch):
            seen[citation] += 1
            slug = f"{citation} ({seen[citation]})" if citation else str(len(sentences) + 1)
            sentences.append(Sentence(citation, slug, " ".join(_CITED.sub(" ", stretch).split())))
    return sentences


def _regular(text: str) -> str:
    """One spelling for each mark, with the section numbers set between NULs."""
    text = unicodedata.normalize("NFD", re.sub(r"\r\n?", "\n", text.replace("\0", "")))
    text = re.sub("(?<=[βγδζθκλμνξπστφχψ])\u0313", "’", text.replace("\u0323", ""))
    text = unicodedata.normalize("NFC", text).replace("∙", "·").replace("⋅", "·")
    text = _EDITORS_SIGNS.sub("", _SECTION.sub(lambda number: f"\0{number[1]}\0", text))
    text = re.sub(r"(^[ \t]*\0[^\0]*\0)\.", r"\1", text, flags=re.MULTILINE)  # the stop of "6." in the margin
    text = _HYPHENATED.sub(r"\3\1\2", text)
    text = re.sub(rf"(?<={_LETTER})\(({_LETTER}+)\)", r"\1", text)
    text = re.sub(rf"(?<!{_LETTER})([᾽᾿῾῍῎῏῝῞῟’])([ΑΕΗΙΟΥΩΡ])", _with_breathing, text)
    return re.sub(rf"(͵?{_LETTER}+)?({_MARK})(?=(\s*)(\w*))|{_LETTER}+", _Marks().regular, text)


def _with_breathing(match: re.Match[str]) -> str:
    """Older fonts set a capital's breathing before it, as a character of its own."""
    marks = unicodedata.normalize("NFKD", match[1].replace("’", "᾿")).strip()
    return unicodedata.normalize("NFC", match[2] + marks)


class _Marks:
    """Tells an elision from a quotation mark or a numeral's sign, which editors print alike."""

    _is_quoting = False

    def regular(self, match: re.Match[str]) -> str:
        word, mark, space, following = match.groups()
        if not mark:
            return match[0]
        if not word:
            if not following or space:
                return self._quote(is_opening=mark in "‘`")
            is_unaccented = letters(following) == following.replace("ς", "σ")
            lacks_its_vowel = following[0].islower() and not letters(following).startswith(_VOWELS)
            if lacks_its_vowel and (mark in "’ʼ᾽᾿" or (mark == "'" and is_unaccented)):
                return "ʼ"  # a letter to the tokenizer, so that it stays on this word
            return self._quote(is_opening=True)
        meets_a_vowel = letters(following).startswith(_VOWELS)
        if mark in "΄´′" and _NUMERAL.fullmatch(word.lower()) and not (meets_a_vowel and word in _SHORTEST_ELIDED):
            return f"{word}\u02b9"
        could_end_so = word.endswith("ς") or letters(word).endswith((*_VOWELS, "ν", "ρ"))
        is_elided = not could_end_so or (meets_a_vowel and letters(word) in _ELIDED_WITH_A_WORDS_ENDING)
        if self._is_quoting and mark in "’'" and not is_elided and (space or not following):
            return word + self._quote(is_opening=False)
        return f"{word}’" + " " * (bool(following) and not space)

    def _quote(self, is_opening: bool) -> str:
        self._is_quoting = is_opening
        return "“" if is_opening else "”"
