"""TEI, as Perseus and First1KGreek write it: the editor's text of the body, cited by its divisions and lines."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from ..inputs import InputError
from .pieces import GAP, NOT_GREEK, LeftOut, Piece, is_mostly_latin
from .speakers import Sign
from .xml_tree import LINE, parse

NAME = "TEI"
SIGNS_OF_A_SPEAKER: set[Sign] = set()
_ROOTS = ("tei", "tei.2", "teicorpus", "teicorpus.2")
_NOT_THE_TEXT = {
    "notes and apparatus": "note rdg rdggrp wit witdetail listapp figure fw desc certainty",
    "references": "bibl listbibl",
    "headings": "head argument trailer byline docauthor castlist stage",
    "speakers": "speaker label",
    "deleted words": "del surplus am",
}
_KIND_OF = {tag: kind for kind, tags in _NOT_THE_TEXT.items() for tag in tags.split()}
_EDITORS_CHOICE = ("corr", "reg", "expan")
_EDITORS_DIVISIONS = re.compile(r"translation|commentary|apparatus|bibliography|index|sigla")
_PREFACES = re.compile(r"praef|intro")  # the editor's, or the author's own
_DIVISION = re.compile(r"div\d?")
_CITED_MILESTONES = ("book", "chapter", "section", "subsection", "verse")
_BLOCKS = ("p", "l", "ab", "item", "cell")
_BREAKS = ("lb", "pb", "cb", "milestone")


def recognises(text: str) -> bool:
    return bool(re.match(r"\s*<(?:\?xml|!DOCTYPE|!--|(?:\w+:)?(?:TEI|html|treebank))", text, re.IGNORECASE))


def read(text: str, name: str, left_out: LeftOut) -> list[Piece]:
    root = parse(text, name) if not re.match(r"\s*<(?:!DOCTYPE )?html", text, re.IGNORECASE) else Element("html")
    if root.tag not in _ROOTS:
        raise InputError(f"{name} is marked up as <{root.tag[:40]}>, not as TEI. Give a TEI edition, or plain text.")
    spoken_verses = len(root.findall(".//sp/l")) + len(root.findall(".//sp/lg/l"))
    reading = _Reading(left_out, is_drama=spoken_verses > len(root.findall(".//sp/p")))
    for body in _bodies(root):
        reading.element(body, within=frozenset())
    return reading.pieces


def _bodies(element: Element) -> Iterator[Element]:
    if element.tag == "body":
        yield element
    elif element.tag not in ("teiheader", "front", "back"):
        for child in element:
            yield from _bodies(child)


def _judged_children(element: Element) -> Iterator[tuple[Element, str | None]]:
    """Each, with the kind of matter that it is, unless it is the text."""
    if element.tag == "choice":
        chosen = next((it for it in element if it.tag in _EDITORS_CHOICE), next(iter(element), None))
        return ((child, None if child is chosen else "notes and apparatus") for child in element)
    return ((child, _why_not_the_text(child)) for child in element)


def _why_not_the_text(element: Element) -> str | None:
    if element.tag == "reg":  # Perseus puts a gazetteer's entry in a name
        return "references"
    names = " ".join(element.get(name, "") for name in ("type", "subtype", "n")).lower()
    if _DIVISION.fullmatch(element.tag) and "urn:" not in element.get("n", ""):
        is_the_editors_preface = _PREFACES.search(names) and is_mostly_latin("".join(element.itertext()))
        if is_the_editors_preface or _EDITORS_DIVISIONS.search(names):
            return "notes and apparatus"
    if element.get("type") == "translation":
        return NOT_GREEK
    if element.tag in (*_BLOCKS, "foreign", "quote") and is_mostly_latin(_own_text(element)):
        return NOT_GREEK
    return _KIND_OF.get(element.tag)


def _own_text(element: Element) -> str:
    """Without its notes, and without what is judged by itself."""
    parts = [element.text or ""]
    for child in element:
        if child.tag not in (*_KIND_OF, *_BLOCKS, "reg"):
            parts.append(_own_text(child))
        parts.append(child.tail or "")
    return "".join(parts)


class _Reading:
    def __init__(self, left_out: LeftOut, is_drama: bool) -> None:
        self.pieces = [Piece("", "", 1)]
        self._left_out = left_out
        self._is_drama = is_drama  # then only its lines are cited
        self._levels: list[tuple[str, str]] = []  # each one's unit and number, from the book down
        self._verse = ""
        self._is_in_verse = False
        self._line = 1  # of the file

    def element(self, element: Element, within: frozenset[str]) -> None:
        tag = element.tag
        levels_above = list(self._levels)
        is_cited_division = _DIVISION.fullmatch(tag) and self._enter_division(element)
        was_in_verse = self._is_in_verse
        if tag == "l":
            self._is_in_verse |= self._enter_verse(element, within)
        elif tag == "milestone" and element.get("unit", "").lower() in _CITED_MILESTONES and element.get("n"):
            self._pass_milestone(element.attrib["unit"].lower(), element.attrib["n"])
        if element.get("break") == "no":
            self._hyphenate()
        if is_cited_division or tag in (*_BLOCKS, *_BREAKS, "sp", "said"):
            self._begin_piece(follows_a_break=_begins_a_speech(element))
        self._add(f" {GAP} " if tag == "gap" else "")
        self._content(element, within | {tag})
        self._is_in_verse = was_in_verse
        if is_cited_division:
            self._levels = levels_above
        if is_cited_division or tag in (*_BLOCKS, "sp"):
            self._begin_piece(follows_a_break=tag == "sp")

    def _content(self, element: Element, within: frozenset[str]) -> None:
        is_only_a_wrapper = element.tag in ("choice", "app", "subst")  # its spaces may stand within a word
        self._add("" if is_only_a_wrapper else element.text or "")
        for child, kind in _judged_children(element):
            self._line = int(child.attrib[LINE])
            if kind:
                self._leave_out(child, kind, is_within_a_word=is_only_a_wrapper or kind == "deleted words")
            else:
                self.element(child, within)
            self._add("" if is_only_a_wrapper else child.tail or "")

    def _leave_out(self, element: Element, kind: str, is_within_a_word: bool) -> None:
        text = "".join(element.itertext())
        self._left_out.note(kind, text)
        self._line += text.count("\n")
        if element.tag == "l":
            self._enter_verse(element, frozenset())
        if element.tag == "head":
            self._begin_piece(follows_a_break=True)
        elif not is_within_a_word:
            self._add(f" {GAP} " if element.tag in ("foreign", "quote") else " ")

    def _enter_division(self, division: Element) -> bool:
        """Whether it is one that citations name."""
        unit = (division.get("subtype") or division.get("type", "")).lower()
        number = division.get("n", "")
        if self._is_drama or not number or "urn:" in number or unit in ("edition", "card", "strophe", "antistrophe"):
            return False
        self._levels.append((unit, number))
        self._verse = ""
        return True

    def _pass_milestone(self, unit: str, number: str) -> None:
        """It takes the place of the last of its unit, and 43a that of 43."""
        for at, (known_unit, known_number) in enumerate(self._levels):
            is_its_page = at == len(self._levels) - 1 and re.fullmatch(f"{re.escape(known_number)}[a-f]", number)
            if known_unit == unit or is_its_page:
                del self._levels[at:]
                break
        self._levels.append((unit, number))

    def _enter_verse(self, verse: Element, within: frozenset[str]) -> bool:
        """Whether it is cited. Lines with no number are counted. Verse that prose quotes is cited as the prose is."""
        number = verse.get("n")
        last = re.match(r"\d{1,9}", self._verse)
        is_quoted = within & {"quote", "cit"} or ("p" in within and not self._is_drama and not number)
        if is_quoted and not (last and "p" not in within):
            return False
        continues_a_line = verse.get("part") in ("M", "F")
        self._verse = number or str((int(last[0]) if last else 0) + (not continues_a_line))
        return True

    def _hyphenate(self) -> None:
        piece = next((it for it in reversed(self.pieces) if it.text.strip()), self.pieces[0])
        piece.text = f"{piece.text.rstrip().rstrip('-‐')}-"

    def _begin_piece(self, follows_a_break: bool = False) -> None:
        numbers = [number for _, number in self._levels]
        citation = ".".join(filter(None, [*numbers, self._verse if self._is_in_verse or self._is_drama else ""]))
        if not self.pieces[-1].text.strip():
            follows_a_break |= self.pieces.pop().follows_a_break
        self.pieces.append(Piece("", citation, self._line, follows_a_break))

    def _add(self, text: str) -> None:
        first, *others = text.split("\n")
        self.pieces[-1].text += first
        for line in others:
            self._line += 1
            self._begin_piece()
            self.pieces[-1].text = line


def _begins_a_speech(element: Element) -> bool:
    """Perseus names the speaker again at each page, and marks such a speech as merged."""
    is_named = element.tag == "said" and element.find("label") is not None
    return (element.tag == "sp" or is_named) and element.get("rend") != "merge"
