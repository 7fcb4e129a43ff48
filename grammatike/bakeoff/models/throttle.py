"""How many requests go to one model at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from .failures import TransientError


class HeadStart:
    """The first request goes alone. The others wait until its reply begins, or until it has failed."""

    def __init__(self) -> None:
        self._first = threading.Lock()
        self._is_over = threading.Event()

    def end(self) -> None:
        self._is_over.set()

    @contextmanager
    def taken_or_awaited(self) -> Iterator[None]:
        if not self._first.acquire(blocking=False):
            self._is_over.wait()
        try:
            yield
        finally:
            self.end()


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
