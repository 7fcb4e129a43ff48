"""Telling an elision from a quotation mark or a numeral's sign, which editors print alike."""

import re

from ..spelling import letters
from .pieces import LETTER

_SINGLE = re.compile(rf"(͵?{LETTER}++)?(['’ʼ᾽᾿‘‛‚ʽ῾´`΄′\u0313])(?=(\s*)(\w*))|{LETTER}+")
_DOUBLE = re.compile(r"[\"“”„‟«»‹›]")
_ONLY_OPENS = "‘‛‚ʽ῾`"
_VOWELS = tuple("αεηιουω")
_NUMERAL = re.compile("(͵[α-θϛ])?[ρστυφχψωϡ]?[ικλμνξοπϟϙ]?([α-θϛ]|στ)?")
_SHORTEST_ELIDED = {"δ", "τ", "θ", "γ", "μ", "σ", "κ", "χ"}  # each is also a numeral
_ELIDED_WITH_A_WORDS_ENDING = {"δι", "παρ", "αρ", "τιν", "ιν", "ουδεν", "μηδεν", "περ", "ετερ", "δευρ"}


def with_regular_marks(text: str) -> str:
    """Every quotation between “ and ”, and every elision with ’. Each character keeps its place."""
    return _SINGLE.sub(_SingleMarks().regular, _DOUBLE.sub(_DoubleMarks().regular, text))


class _Quoting:
    is_quoting = False

    def quote(self, is_opening: bool) -> str:
        self.is_quoting = is_opening
        return "“" if is_opening else "”"


class _DoubleMarks(_Quoting):
    def regular(self, match: re.Match[str]) -> str:
        """Languages differ on which shape opens, so its place decides: a mark leans on what it quotes."""
        before = match.string[match.start() - 1 : match.start()].strip()
        after = match.string[match.end() : match.end() + 1].strip()
        if after and after not in ".,;·:!?)—" and (not before or after.isalpha()):
            return self.quote(is_opening=True)
        if before or after:
            return self.quote(is_opening=False)
        return self.quote(is_opening=not self.is_quoting if match[0] == '"' else match[0] in "“„‟«‹")


class _SingleMarks(_Quoting):
    def regular(self, match: re.Match[str]) -> str:
        word, mark, space, following = match.groups()
        if not mark:
            return match[0]
        if word:
            return word + self._after(word, mark, following, is_joined=bool(following) and not space)
        if not following or space:
            leans_back = match.string[match.start() - 1 : match.start()].strip() not in ("", "“", "(")
            return self.quote(is_opening=mark in _ONLY_OPENS and not leans_back)
        is_unaccented = letters(following) == following.replace("ς", "σ")
        lacks_its_vowel = following[0].islower() and not letters(following).startswith(_VOWELS)
        if lacks_its_vowel and (mark in "’ʼ᾽᾿\u0313" or (mark == "'" and is_unaccented)):
            return "ʼ"  # a letter to the tokenizer, so that it stays on this word
        return self.quote(is_opening=True)

    def _after(self, word: str, mark: str, following: str, is_joined: bool) -> str:
        meets_a_vowel = letters(following).startswith(_VOWELS)
        if mark in "΄´′" and _NUMERAL.fullmatch(word.lower()) and not (meets_a_vowel and word in _SHORTEST_ELIDED):
            return "\u02b9"
        could_end_so = word.endswith("ς") or letters(word).endswith((*_VOWELS, "ν", "ρ"))
        is_elided = not could_end_so or (meets_a_vowel and letters(word) in _ELIDED_WITH_A_WORDS_ENDING)
        if self.is_quoting and mark in "’'ʼ" and not is_elided and not is_joined:
            return self.quote(is_opening=False)
        return "’"
