"""A reply as it arrives, from any provider, ended early if it loops."""

import re
from collections.abc import Callable

from .failures import ModelFault

CHECK_EVERY = 100  # characters, so that the outcome does not depend on how the server splits the reply
FEWEST_REPEATS = 6
SHORTEST_LOOP_OF_LINES = 600
SHORTEST_LOOP_IN_A_LINE = 2000  # characters; a list can rightly repeat one label
LONGEST_PASSAGE = 4000
_PROBE = 40


class Transcript:
    def __init__(self, most_rows: int, on_text: Callable[[str], None]) -> None:
        """`most_rows` is more than any correct table has."""
        self.text = self.thinking = ""
        self._most_rows = most_rows
        self._on_text = on_text

    def add(self, text: str | None, thinking: str | None = None) -> None:
        """Raises ModelFault once either has become a loop."""
        for part, piece in ("thinking", thinking), ("text", text):
            if not piece:
                continue
            self._on_text(piece)
            before = getattr(self, part)
            whole = before + piece
            setattr(self, part, whole)
            for end in range((len(before) // CHECK_EVERY + 1) * CHECK_EVERY, len(whole) + 1, CHECK_EVERY):
                if self._loops(whole[max(0, end - FEWEST_REPEATS * LONGEST_PASSAGE) : end]):
                    setattr(self, part, whole[:end])
                    raise ModelFault("loop")

    def _loops(self, tail: str) -> bool:
        def is_long(passage: str, length: int) -> bool:
            return length >= (SHORTEST_LOOP_OF_LINES if "\n" in passage else SHORTEST_LOOP_IN_A_LINE)

        def outruns_any_table(passage: str, length: int) -> bool:
            return passage.count("\n") * (length // len(passage)) > self._most_rows and is_long(passage, length)

        # Some loops count as they go: t40, t41, t42.
        return _ends_in_repeats(tail, is_long) or _ends_in_repeats(re.sub(r"\d+", "0", tail), outruns_any_table)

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
