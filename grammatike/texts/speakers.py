"""Speakers and headings that no markup sets apart. Each ends the sentence before it.

A name or a word in capitals may as well be the text's own. So it counts only after the end of a sentence, or if it
recurs and has stood there.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from .pieces import LETTER, LeftOut, Piece, has_an_accent

type Sign = Literal["capitals", "names"]  # besides an abbreviation, which counts in any format

_WORDS = rf"{LETTER}+(?: {LETTER}+)?"
_ABBREVIATED = re.compile(rf"(?:^|(?<=[.;·:!?—–…] )|(?<=[.;·:!?][”»’\"] ))({_WORDS}) ?[.:](?= |$)")
_NAME = re.compile(rf"({_WORDS})(?:$|:|\. )")
_ENDS_A_SENTENCE = re.compile(r"[.;·:!?—–…][ ”»’\"')]*$")
_SHORTEST_NAME = 4  # letters; ναί is none


class _Label(NamedTuple):
    name: str
    start: int
    end: int
    follows_a_stop: bool
    must_recur: bool = False
    kind: str = "speakers"


def without_speakers(pieces: list[Piece], signs: set[Sign], left_out: LeftOut) -> list[Piece]:
    """`signs` are those by which this format may show them."""
    if " ".join(piece.text for piece in pieces).isupper():  # an inscription, where capitals mark nothing
        return pieces
    labels = []
    follows_a_stop = True
    for piece in pieces:
        follows_a_stop |= piece.follows_a_break
        labels.append(found := list(_labels(piece.text, signs, follows_a_stop)))
        is_only_a_label = found and found[-1].end == len(piece.text)
        if piece.text and not is_only_a_label:
            follows_a_stop = bool(_ENDS_A_SENTENCE.search(piece.text[-8:]))
    times = Counter(label.name for found in labels for label in found)
    known = {label.name for found in labels for label in found if label.follows_a_stop and times[label.name] > 1}
    kept: list[Piece] = []
    for piece, found in zip(pieces, labels, strict=True):
        sure = [it for it in found if it.name in known or (it.follows_a_stop and not it.must_recur)]
        kept += _divided(piece, sure, left_out)
    return kept


def _labels(text: str, signs: set[Sign], follows_a_stop: bool) -> Iterator[_Label]:
    if "capitals" in signs and text.isupper() and not text.endswith("-") and len(re.findall(LETTER, text)) > 1:
        yield _Label(text.rstrip(".:"), 0, len(text), follows_a_stop, kind="headings")
        return
    name = _NAME.match(text) if "names" in signs else None
    if name and name[1].istitle() and has_an_accent(name[1]) and len(name[1]) >= _SHORTEST_NAME:
        yield _Label(name[1], 0, name.end(), follows_a_stop, must_recur=True)
    for match in _ABBREVIATED.finditer(text):
        if match[1].isupper() or (match[1].istitle() and not has_an_accent(match[1])):
            may_be_quoted = text.endswith(("· ", ": "), 0, match.start())
            yield _Label(match[1], *match.span(), not may_be_quoted if match.start() else follows_a_stop)


def _divided(piece: Piece, labels: list[_Label], left_out: LeftOut) -> Iterator[Piece]:
    start = 0
    follows_a_break = piece.follows_a_break
    for label in labels:
        left_out.note(label.kind, piece.text[label.start : label.end])
        yield replace(piece, text=piece.text[start : label.start].strip(), follows_a_break=follows_a_break)
        start = label.end
        follows_a_break = True
    yield replace(piece, text=piece.text[start:].strip(), follows_a_break=follows_a_break)
