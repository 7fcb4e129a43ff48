"""Asking a model patiently: retries, and fewer requests at once while it is rate-limited."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from grammatike.bakeoff.roster import TEACHER, Candidate

from .route import Hiccup, Messages, Refusal, Reply, Route, Settings, Unreachable

T = TypeVar("T")

FIRST_WAIT, LONGEST_WAIT = 0.5, 30.0
EXTRA_RATE_LIMIT_RETRIES = 2  # with the default of five, enough to outlast a limit by the minute


class StageFailed(BaseException):
    """The stage can have no true score.

    Not an Exception, because DSPy's optimizers catch those, score them 0 and carry on.
    """


class GaveUp(StageFailed):
    """One request failed at every attempt. Unlike a refusal, that is news about its own sentence."""


class NotAsked(StageFailed):
    """Another request's failure has already stopped the stage."""


class Throttle:
    """Halves the requests in flight at a 429, and lets them grow back by one for each round of answers."""

    def __init__(self, ceiling: int) -> None:
        self._ceiling, self.limit = ceiling, float(ceiling)
        self._in_flight = self._cuts = 0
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
        except Hiccup as hiccup:
            with self._changed:
                if hiccup.rate_limited and cuts_at_start == self._cuts:  # one burst of refusals is one cut
                    self.limit = max(1.0, min(self.limit, self._in_flight) / 2)
                    self._cuts += 1
            raise
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify(2)


class Client:
    """A candidate or the teacher, for the length of a run."""

    def __init__(self, candidate: Candidate, route: Route, concurrency: int, retries: int) -> None:
        self.candidate, self.concurrency = candidate, concurrency
        self.settings: Settings | None = None
        self._route, self._retries = route, retries
        self._throttle = Throttle(concurrency)
        self._preparing = threading.Lock()
        self._answers = 0
        self._lasting_failure: str | None = None

    def prepare(self, prompt_tokens: int) -> None:
        """Make the free checks once. A model that has failed for good fails again at once."""
        with self._preparing:
            if self._lasting_failure:
                raise StageFailed(self._lasting_failure)
            if self.settings is None:
                self.settings = self._persist(lambda: self._route.prepare(prompt_tokens), threading.Event())

    def ask(self, messages: Messages, stop: threading.Event) -> Reply:
        def attempt() -> Reply:
            with self._throttle.slot():
                if stop.is_set():
                    raise NotAsked
                start = time.monotonic()
                reply = self._route.ask(messages)
            if self.candidate.provider == TEACHER and not (reply.text.strip() or reply.cut_off):
                raise Hiccup("the reply was empty")  # or it would be kept, as a wrong solution, for every candidate
            self._answers += 1
            seconds = time.monotonic() - start
            return replace(reply, text=_encodable(reply.text), thinking=_encodable(reply.thinking), seconds=seconds)

        return self._persist(attempt, stop)

    def _persist(self, attempt: Callable[[], T], stop: threading.Event) -> T:
        failures, answers_seen = 0, self._answers
        while True:
            try:
                return attempt()
            except Refusal as refusal:
                raise self._failure(str(refusal), refusal.lasting) from None
            except Hiccup as hiccup:
                if isinstance(hiccup, Unreachable) and not self._answers:
                    raise self._failure(str(hiccup), lasting=True) from None
                if hiccup.rate_limited and self._answers > answers_seen:
                    failures, answers_seen = 0, self._answers  # others are getting through, so our turn will come
                backoff = FIRST_WAIT * 2**failures * random.uniform(1, 1.25)
                failures += 1
                retries = self._retries + (EXTRA_RATE_LIMIT_RETRIES if hiccup.rate_limited else 0)
                if failures > retries or stop.wait(min(max(backoff, hiccup.retry_after or 0), LONGEST_WAIT)):
                    message = (
                        f"no answer in {failures} attempts: {str(hiccup).rstrip('.')}. Run the stage again to resume."
                    )
                    raise self._failure(message, isinstance(hiccup, Unreachable), GaveUp) from None

    def _failure(self, message: str, lasting: bool, kind: type[StageFailed] = StageFailed) -> StageFailed:
        message = _encodable(f"teacher: {message}" if self.candidate.provider == TEACHER else message)
        if lasting:
            self._lasting_failure = message
        return kind(message)


def _encodable(text: str) -> str:
    """JSON can carry half of a surrogate pair, which no file can hold."""
    return text.encode(errors="replace").decode()
