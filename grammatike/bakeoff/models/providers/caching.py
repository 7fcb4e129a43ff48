"""Whether to ask a server to cache the instructions, which are the same in every request."""

import time

from ..route import Question

MARK = "cache_control"
_LIFETIME = 300  # seconds


class Caching:
    """Writing the cache costs a quarter more than plain input, and reading it a tenth as much."""

    def __init__(self, is_wanted: bool) -> None:
        self.is_wanted = is_wanted  # until the server refuses it
        self.was_accepted = False
        self._last_sent: float | None = None

    def is_worth_it_for(self, question: Question) -> bool:
        """Not for advice, which is asked once, nor beside a candidate so slow that the cache would lapse each time."""
        if not (self.is_wanted and question.passage):
            return False
        last_sent, self._last_sent = self._last_sent, time.monotonic()
        return last_sent is None or self._last_sent - last_sent < _LIFETIME

    def give_up(self) -> bool:
        """At a refusal, which need not name the mark. False if the server has accepted it before."""
        self.is_wanted = self.was_accepted
        return not self.was_accepted
