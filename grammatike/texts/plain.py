"""Text as it is typed, or pasted from a page. Its numbers are its citations."""

import re
from collections.abc import Iterator, Sequence

from ..inputs import InputError
from .pieces import GREEK_LETTER, LETTER, LeftOut, Piece, is_mostly_latin, numbered_lines
from .signs import GAPS, REFERENCE, SIGLUM
from .verse_numbers import with_every_line_numbered

NAME = "plain text"
_LONGEST_TITLE = 8  # words
_RAISED_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_NUMBER = r"\d{1,6}[a-e]?(?:[.:]\d{1,6}[a-e]?){0,5}"
_SECTION = re.compile(
    rf"[\[({{](?:§ ?)?(?P<bracketed>{_NUMBER}|[a-e]|[IVXLC]{{1,8}})\.?[\])}}]"
    rf"|{GAPS}|{REFERENCE}|{SIGLUM}"  # their digits are no section's
    rf"|^(?:§ ?)?(?P<in_the_margin>{_NUMBER}|[IVXLC]{{1,8}})[.)](?!\d)"
    rf"|(?:§ ?)?(?<!\w)(?P<bare>{_NUMBER}|[b-e](?!\S))(?![A-Za-z\d])"
)
_RUNNING_HEAD = re.compile(r"\d+\s+[^\d.:]+|[^\d]+\s\d+")
_LATIN_OF_AN_APPARATUS = re.compile(r"\b(?:om|add|del|secl|suppl|corr|coni|transp|codd?|edd|cett|[Mm]ss?|MSS?)\b")
_BRACKET = re.compile(rf"\[|(?P<ends_a_lemma>(?<={LETTER})\] )|\]")


def recognises(text: str) -> bool:
    return True


def read(text: str, name: str, left_out: LeftOut) -> list[Piece]:
    lines = [(number, line.translate(_RAISED_DIGITS)) for number, line in numbered_lines(text)]
    _refuse_an_apparatus(lines, name)
    is_in_capitals = text.isupper()
    pieces: list[Piece] = []
    citation = ""
    follows_a_blank = False
    is_between_pages = False
    for number, line in with_every_line_numbered(_after_the_title(lines, left_out)):
        if not line:
            follows_a_blank = True
        elif line.isupper() and _RUNNING_HEAD.fullmatch(line) and not is_in_capitals:
            left_out.note("headings", line)
            is_between_pages = True
        elif is_mostly_latin(line) and not GREEK_LETTER.search(line) and _SECTION.sub("", line).strip():
            pieces.append(Piece(line, citation, number, follows_a_blank))  # a translation's numbers cite nothing
        else:
            first = len(pieces)
            for section, stretch in _sections(line):
                citation = _cited(section, citation)
                pieces.append(Piece(stretch, citation, number))
            pieces[first].follows_a_break = follows_a_blank and not is_between_pages
            follows_a_blank = False
            is_between_pages = False
    return pieces


def _sections(line: str) -> Iterator[tuple[str, str]]:
    """Each stretch, after its number. The first has none."""
    section = ""
    start = 0
    for match in _SECTION.finditer(line):
        if number := match["bracketed"] or match["in_the_margin"] or match["bare"]:
            yield section, line[start : match.start()]
            section = number
            start = match.end()
    yield section, line[start:]


def _cited(section: str, before: str) -> str:
    """A bare letter goes on from a page of Stephanus."""
    if section.isalpha() and section.islower():
        return before.rstrip("abcde") + section
    return section or before


def _after_the_title(lines: Sequence[tuple[int, str]], left_out: LeftOut) -> Sequence[tuple[int, str]]:
    """A title is short, has no stop, and stands apart from the text."""
    start = 0
    for at, (_, line) in enumerate(lines[:-1]):
        if line and (len(line.split()) > _LONGEST_TITLE or re.search(r"[\d.;·:!?]", line) or not line[0].isupper()):
            break
        following = lines[at + 1][1]
        if (not following or _SECTION.match(following)) and any(rest for _, rest in lines[at + 1 : at + 9]):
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
