"""A reply as it arrives, from any provider, ended early if it loops."""

import re
from collections.abc import Callable

from .failures import ModelFault

CHECK_EVERY = 100  # characters, so that the outcome does not depend on how the server splits the reply
FEWEST_REPEATS = 6
SHORTEST_LOOP_OF_LINES = 600
SHORTEST_LOOP_IN_A_LINE = 2000  # characters; a list can rightly repeat one label
LONGEST_PASSAGE = 4000
_REMEMBERED = FEWEST_REPEATS * LONGEST_PASSAGE
_PROBE = 40


class _Part:
    """The text or the thinking. Only its end is looked at, so the work grows no faster than it does."""

    def __init__(self, most_rows: int) -> None:
        self.checked: list[str] = []
        self.unchecked = ""
        self._most_rows = most_rows
        self._end = ""
        self._end_without_numbers = ""  # some loops count as they go: t40, t41, t42

    def __str__(self) -> str:
        return "".join(self.checked) + self.unchecked

    def add(self, piece: str) -> None:
        text = self.unchecked + piece
        checkable = len(text) - len(text) % CHECK_EVERY
        self.unchecked = ""
        for start in range(0, checkable, CHECK_EVERY):
            self._check(text[start : start + CHECK_EVERY])
        self.unchecked = text[checkable:]

    def _check(self, block: str) -> None:
        self.checked.append(block)
        self._end = self._end[-_REMEMBERED:] + block
        earlier = self._end_without_numbers
        self._end_without_numbers = earlier[-_REMEMBERED:-1] + re.sub(r"\d+", "0", earlier[-1:] + block)
        if _ends_in_repeats(self._end, _is_long) or _ends_in_repeats(self._end_without_numbers, self._outruns_a_table):
            raise ModelFault("loop")

    def _outruns_a_table(self, passage: str, length: int) -> bool:
        return passage.count("\n") * (length // len(passage)) > self._most_rows and _is_long(passage, length)


def _is_long(passage: str, length: int) -> bool:
    return length >= (SHORTEST_LOOP_OF_LINES if "\n" in passage else SHORTEST_LOOP_IN_A_LINE)


class Transcript:
    def __init__(self, most_rows: int, on_text: Callable[[str], None], is_streamed: bool = True) -> None:
        """`most_rows` is more than any correct table has."""
        self.is_streamed = is_streamed
        self._most_rows = most_rows
        self._on_text = on_text
        self.clear()

    def clear(self) -> None:
        self._text = _Part(self._most_rows)
        self._thinking = _Part(self._most_rows)

    @property
    def text(self) -> str:
        return str(self._text)

    @property
    def thinking(self) -> str:
        return str(self._thinking)

    def add(self, text: str | None, thinking: str | None = None) -> None:
        """Raises ModelFault once either has become a loop."""
        for part, piece in (self._thinking, thinking), (self._text, text):
            if piece:
                self._on_text(piece)
                part.add(piece)

    @property
    def ends_in_one_token_repeated(self) -> bool:
        """As a reply does when Ollama's own guard ends it, which is sooner than ours would."""
        tail = (self.text or self.thinking)[-1000:]
        return bool(re.search(r"\s{20}\Z", tail) or re.match(r"(.{1,30}?)\1{19}", "".join(tail.split())[::-1]))


def _ends_in_repeats(text: str, is_enough: Callable[[str, int], bool]) -> bool:
    """Each earlier place of the last few characters suggests a passage. The shortest that repeats decides."""
    probe = text[-_PROBE:]
    start = len(text) - _PROBE
    earliest = max(0, len(text) - _PROBE - LONGEST_PASSAGE)
    while (start := text.rfind(probe, earliest, max(0, start + _PROBE - 1))) >= 0:
        passage = text[start + _PROBE :]
        end = len(text)
        while text.endswith(passage, 0, end):
            end -= len(passage)
        if len(text) - end >= FEWEST_REPEATS * len(passage):
            return is_enough(passage, len(text) - end)
    return False
