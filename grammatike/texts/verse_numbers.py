"""Verse that has a number in the margin of every fifth line or so."""

import re
from collections.abc import Sequence
from itertools import pairwise

from .pieces import GREEK_LETTER

_IN_A_MARGIN = re.compile(r"^\d{1,5}(?![\d.:a-e])|(?<=\s)[(\[]?\d{1,5}[)\]]?$")


def with_every_line_numbered(lines: Sequence[tuple[int, str]]) -> Sequence[tuple[int, str]]:
    """Unchanged, unless the numbers in the margins count the lines."""
    verses = [at for at, (_, line) in enumerate(lines) if _may_be_a_verse(line)]
    printed = {
        count: int(match[0].strip("()[]"))
        for count, at in enumerate(verses)
        if (match := _IN_A_MARGIN.search(lines[at][1]))
    }
    agreeing = [1 < later - earlier == printed[later] - printed[earlier] for earlier, later in pairwise(printed)]
    if sum(agreeing) <= len(agreeing) / 2:
        return lines
    numbered = list(lines)
    first = next(iter(printed))
    offset = printed[first] - first
    for count, at in enumerate(verses):
        offset = printed.get(count, count + offset) - count
        line_of_the_file, line = lines[at]
        if count + offset > 0:
            numbered[at] = line_of_the_file, f"[{count + offset}] {_IN_A_MARGIN.sub('', line, count=1)}"
    return numbered


def _may_be_a_verse(line: str) -> bool:
    is_a_speaker = line.isupper() or (line.istitle() and line.replace(" ", "").isalpha())
    return bool(GREEK_LETTER.search(line)) and not is_a_speaker
