"""How many requests go to one model at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from .failures import TransientError

_HEAD_STARTS = 3  # after that, an outage would be met one request at a time


class HeadStart:
    """The first request goes alone, until its reply begins. If it fails, the next one takes its place."""

    def __init__(self) -> None:
        self._tries_left = _HEAD_STARTS
        self._is_taken = False
        self._changed = threading.Condition()

    def end(self) -> None:
        with self._changed:
            self._tries_left = 0
            self._changed.notify_all()

    @contextmanager
    def taken_or_awaited(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not (self._is_taken and self._tries_left > 0))
            self._is_taken = True
        try:
            yield
        finally:
            with self._changed:
                self._tries_left -= 1
                self._is_taken = False
                self._changed.notify_all()


class Throttle:
    """Halves the requests in flight at a 429 or 529, and lets them grow back by one for each round of answers."""

    def __init__(self, ceiling: int) -> None:
        self.limit = float(ceiling)
        self._ceiling = ceiling
        self._in_flight = 0
        self._cuts = 0
        self._changed = threading.Condition()

    @contextmanager
    def slot(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: self._in_flight < int(self.limit))
            self._in_flight += 1
            cuts_at_start = self._cuts
        try:
            yield
            with self._changed:
                self.limit = min(self._ceiling, self.limit + 1 / self.limit)
        except TransientError as error:
            with self._changed:
                if error.rate_limited and cuts_at_start == self._cuts:  # one burst of refusals is one cut
                    self.limit = max(1.0, min(self.limit, self._in_flight) / 2)
                    self._cuts += 1
            raise
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify(2)
