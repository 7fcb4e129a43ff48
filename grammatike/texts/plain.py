"""Text as it is typed, or pasted from a page. Its numbers are its citations."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ..inputs import InputError
from .pieces import GREEK_LETTER, LETTER, LeftOut, Piece, is_mostly_latin, numbered_lines
from .signs import GAPS, REFERENCE, SIGLUM
from .speakers import Sign
from .verse_numbers import with_every_line_numbered

NAME = "plain text"
SIGNS_OF_A_SPEAKER: set[Sign] = {"capitals", "names"}
_MOST_TITLES = 5  # lines
_WORDS_OF_A_TITLE = 8
_WORDS_OF_NO_VERSE = 4
_RAISED_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_FOOTNOTE_CALL = re.compile(rf"(?:(?<={LETTER})|(?<={LETTER}[.,;·]))(?:[⁰¹²³⁴-⁹]+|\[\d{{1,3}}\])(?!{LETTER})")
_STEPHANUS = re.compile(r"\d+[a-e]")
_NUMBER = r"\d{1,6}[a-e]?(?:[.:]\d{1,6}[a-e]?){0,5}"
_SECTION = re.compile(
    rf"[\[({{](?:§ ?)?(?P<bracketed>{_NUMBER}|[a-e]|[IVXLC]{{1,8}})\.?[\])}}]"
    rf"|{GAPS}|{REFERENCE}|{SIGLUM}"  # their digits are no section's
    rf"|^(?:§ ?)?(?P<in_the_margin>{_NUMBER}|[IVXLC]{{1,8}})[.)](?!\d)"
    rf"|(?:§ ?)?(?<!\w)(?P<bare>{_NUMBER}|[b-e](?!\S))(?![A-Za-z\d])"
)
_RUNNING_HEAD = re.compile(r"\d+\s+[^\d.:]+|[^\d]+\s\d+")
_LATIN_OF_AN_APPARATUS = re.compile(
    rf"\b(?:om|add|del|secl|suppl|corr|coni|transp|codd?|edd|cett|[Mm]ss?|MSS?)\b|{LETTER} [A-Z]{{1,3}} ?: {LETTER}"
)
_BRACKET = re.compile(rf"\[|(?P<ends_a_lemma>(?<={LETTER})\] )|\]")


def recognises(text: str) -> bool:
    return True


def read(text: str, name: str, left_out: LeftOut) -> list[Piece]:
    for call in _FOOTNOTE_CALL.findall(text):
        left_out.note("numbers", call)
    lines = list(numbered_lines(_FOOTNOTE_CALL.sub("", text).translate(_RAISED_DIGITS)))
    _refuse_an_apparatus(lines, name)
    if not text.isupper():
        lines = list(_without_page_breaks(lines, left_out))
    pieces: list[Piece] = []
    citation = ""
    follows_a_blank = False
    for number, line in with_every_line_numbered(_after_the_title(lines, left_out)):
        if not line:
            follows_a_blank = True
        elif is_mostly_latin(line) and not GREEK_LETTER.search(line) and _SECTION.sub("", line).strip():
            pieces.append(Piece(line, citation, number, follows_a_blank))  # a translation's numbers cite nothing
        else:
            for section, stretch in _sections(line):
                citation = _cited(section, citation, is_in_the_margin=not stretch)
                pieces.append(Piece(stretch, citation, number, follows_a_blank))
                follows_a_blank = False
    return pieces


def _without_page_breaks(lines: Sequence[tuple[int, str]], left_out: LeftOut) -> Iterator[tuple[int, str]]:
    """A running head, or a bare number within a sentence, goes with the blank lines around it."""
    blanks = []
    is_between_pages = False
    is_within_a_sentence = False
    for number, line in lines:
        if not line:
            blanks.append((number, line))
        elif (line.isupper() and _RUNNING_HEAD.fullmatch(line)) or (line.isdigit() and blanks and is_within_a_sentence):
            left_out.note("headings", line)
            is_between_pages = True
        else:
            yield from () if is_between_pages else blanks
            yield number, line
            blanks = []
            is_between_pages = False
            is_within_a_sentence = not line.isupper() and bool(re.search(f"(?:{LETTER}|[,’-])$", line[-1]))


def _sections(line: str) -> Iterator[tuple[str, str]]:
    """Each stretch, after its number. The first has none."""
    section = ""
    start = 0
    for match in _SECTION.finditer(line):
        if not (number := match["bracketed"] or match["in_the_margin"] or match["bare"]):
            continue
        stretch = line[start : match.start()]
        if section and number == "1" and not stretch.strip():  # a chapter, and its first section
            section = f"{section}.1"
        else:
            yield section, stretch
            section = number
        start = match.end()
    yield section, line[start:]


def _cited(section: str, before: str, is_in_the_margin: bool) -> str:
    """A number or a letter may go on from the citation before it: 2 from 3:1, and b from 17a."""
    if section.isalpha() and section.islower():
        return before.rstrip("abcde") + section
    if section.isdecimal() and is_in_the_margin and _STEPHANUS.fullmatch(before):
        return before  # it numbers a line of that page
    chapter = re.fullmatch(r"(.*[.:])(\d+)", before)
    if chapter and section.isdecimal() and int(section) == int(chapter[2]) + 1:
        return chapter[1] + section
    return section or before


def _after_the_title(lines: Sequence[tuple[int, str]], left_out: LeftOut) -> Sequence[tuple[int, str]]:
    """A title has no punctuation. It comes before the first section, or is too short for a verse and stands apart."""
    start = 0
    written = [at for at, (_, line) in enumerate(lines) if line][: _MOST_TITLES + 1]
    for at, following in pairwise(written):
        line = lines[at][1]
        if len(line.split()) > _WORDS_OF_A_TITLE or re.search(r"[\d.,;·:!?]", line) or not line[0].isupper():
            break
        section = _SECTION.match(lines[following][1])
        is_a_verse_number = section and section[0].strip("()[]").isdecimal() and section[0].strip("()[]") != "1"
        if (section and not is_a_verse_number) or (following > at + 1 and len(line.split()) <= _WORDS_OF_NO_VERSE):
            start = at + 1
    for _, line in lines[:start]:
        left_out.note("headings", line)
    return lines[start:]


def _refuse_an_apparatus(lines: Sequence[tuple[int, str]], name: str) -> None:
    """Its Greek cannot be told from the text's, once it runs over a line."""
    found = []
    is_in_brackets = False
    for number, line in lines:
        has_a_lemma = False
        for bracket in _BRACKET.finditer(line):
            has_a_lemma |= bool(bracket["ends_a_lemma"]) and not is_in_brackets and line[0].isdigit()
            is_in_brackets = bracket[0] == "["
        if has_a_lemma or (GREEK_LETTER.search(line) and _LATIN_OF_AN_APPARATUS.search(re.sub(REFERENCE, "", line))):
            found.append((number, line))
    if found:
        number, line = found[0]
        others = ", ".join(str(number) for number, _ in found[1:20])
        problem = f"{name}, line {number}: this looks like a critical apparatus ({line[:60]})"
        raise InputError(f"{problem}. Delete it{f', and any at lines {others}' if others else ''}.")
