"""CEX, the exchange format of the CITE architecture. Only the Greek in its #!ctsdata blocks is read."""

import re
from collections import defaultdict

from ..inputs import InputError
from .pieces import NOT_GREEK, LeftOut, Piece, is_mostly_latin, numbered_lines
from .speakers import Sign

NAME = "CEX"
SIGNS_OF_A_SPEAKER: set[Sign] = {"capitals"}
_PASSAGE = re.compile(r"urn:cts:[^:]+:(?P<version>[^:]+):(?P<citation>[\w.-]+)(?P<delimiter>\W)\3*(?P<text>.*)")
_NOT_THE_TEXT = re.compile(r"(?:^|\.)(?:title|head|heading|speaker|ref|lemma)$")  # as the last part of a citation


def recognises(text: str) -> bool:
    return bool(re.search(r"^[ \t]*(?:#![a-z]+[ \t]*$|urn:cts:)", text, re.MULTILINE))


def read(text: str, name: str, left_out: LeftOut) -> list[Piece]:
    works: dict[str, tuple[str, list[Piece]]] = {}
    for version, pieces in _versions(text, name, left_out).items():
        whole = " ".join(piece.text for piece in pieces)
        if is_mostly_latin(re.sub(r"<[^<>]*>", "", whole)):
            left_out.note(NOT_GREEK, whole)
            continue
        work = ".".join(version.split(".")[:2])
        if work in works:
            problem = f"{name}, line {pieces[0].line}: {works[work][0]} and {version} are two Greek versions of a work"
            raise InputError(f"{problem}. Delete the lines of one.")
        works[work] = version, pieces
    for work, (_, pieces) in works.items():
        pieces[0].follows_a_break = True
        for piece in pieces if len(works) > 1 else ():
            piece.citation = f"{work} {piece.citation}"
    return [piece for _, pieces in works.values() for piece in pieces]


def _versions(text: str, name: str, left_out: LeftOut) -> dict[str, list[Piece]]:
    versions = defaultdict(list)
    block = "" if re.search(r"^[ \t]*#!", text, re.MULTILINE) else "ctsdata"
    for number, line in numbered_lines(text):
        if line.startswith("#!"):
            block = line[2:].strip()
        elif block == "ctsdata" and line and not line.startswith("//"):
            if not (match := _PASSAGE.match(f"{line}\t")):
                remedy = "Join it to the line before, or make it a comment with //."
                raise InputError(f"{name}, line {number}: this is not a passage's URN and its text. {remedy}")
            if _NOT_THE_TEXT.search(match["citation"]):
                left_out.note("headings", match["text"])
                piece = Piece("", "", number, follows_a_break=True)
            else:
                piece = Piece(match["text"], match["citation"], number)
            versions[match["version"]].append(piece)
    return versions
