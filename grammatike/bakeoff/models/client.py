"""Asking a model patiently: retries, and fewer requests at once while it is rate-limited."""

import json
import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from ..roster import TEACHER, Candidate
from .failures import ColdStart, GaveUp, Hiccup, ModelFault, NotAsked, Refusal, StageFailed, Unreachable, Withheld
from .providers.limits import SHORTEST_ANSWER_TOKENS
from .route import Price, Question, Reply, Route, Serving, Settings
from .secrets import redact
from .transcript import Transcript

FIRST_WAIT, LONGEST_WAIT = 0.5, 30.0
EXTRA_RATE_LIMIT_RETRIES = 2  # with the default of five, enough to outlast a limit by the minute
COLD_START_RETRIES = 25  # about ten minutes
ANSWERS_KEEP = 7 * 24 * 3600  # seconds; after that, a hosted model may have changed
_PRICES = "litellm/model_prices_and_context_window_backup.json"  # importing LiteLLM would take five seconds and 200 MB
_SPARE_ROWS = 20  # a table has a row for each line of the token list, and some for implied words


class Watcher:
    """Is told how a stage is getting on. This one tells nobody."""

    def answered(self) -> None: ...

    def heard(self, text: str) -> None: ...

    def waiting(self, reason: str) -> None: ...

    def scored(self, score: float) -> None: ...


type ShowProgress = Callable[[str, int], AbstractContextManager[Watcher]]  # takes a title and a total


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

    settings: Settings  # once prepared

    def __init__(self, candidate: Candidate, route: Route, address: str, concurrency: int, retries: int) -> None:
        self.candidate, self.route, self.address, self.concurrency = candidate, route, address, concurrency
        self._retries, self._is_teacher, self._answers = retries, candidate.provider == TEACHER, 0
        self._throttle, self._preparing = Throttle(concurrency), threading.Lock()
        self.lasting_failure: str | None = None

    def prepare(self, prompt_tokens: int) -> None:
        """Make the free checks once. A model that has failed for good fails again at once."""
        with self._preparing:
            if self.lasting_failure:
                raise StageFailed(self.lasting_failure)
            if not hasattr(self, "settings"):
                self.settings = self._persist(self.route.prepare, threading.Event(), Watcher())
        if not self.can_hold(prompt_tokens):
            problem = f"the model's context of {self.route.context} tokens is too small for a prompt of about"
            remedy = "Use a model or a provider with a longer context."
            raise self._noted(Refusal(f"{problem} {prompt_tokens} and its answer. {remedy}", lasting=False))

    def can_hold(self, prompt_tokens: int) -> bool:
        return not self.route.context or prompt_tokens + SHORTEST_ANSWER_TOKENS <= self.route.context

    def still_trusts(self, kept: Reply, age: float) -> bool:
        return (self.settings.name_the_weights or age < ANSWERS_KEEP) and self.route.still_serves(kept)

    def price(self, provider: str | None = None) -> Price | None:
        if given := self.candidate.price:
            return Price(input=given[0], output=given[1], source="the roster")
        return self.route.price(provider) or (_listed_price(self.candidate.model) if self._is_teacher else None)

    def serving_of(self, replies: Sequence[Reply]) -> Serving:
        provider = ", ".join(sorted({reply.served_by for reply in replies if reply.served_by})) or None
        model = ", ".join(sorted({reply.served_as for reply in replies if reply.served_as})) or None
        cap = min(filter(None, (reply.output_cap for reply in replies)), default=None)
        return Serving(provider=provider, model=model, output_cap=cap, price=self.price(provider))

    def ask(self, question: Question, stop: threading.Event, watcher: Watcher) -> Reply:
        def attempt() -> Reply:
            transcript = Transcript(question.messages[-1]["content"].count("\n") + _SPARE_ROWS, watcher.heard)
            with self._throttle.slot():
                if stop.is_set():
                    raise NotAsked
                start = time.monotonic()
                reply = self._ask_once(question, transcript)
            self._answers += 1
            # A reply is scored, so only a secret too long to be a word of the scheme is taken out of it.
            text, thinking = (redact(_encodable(part), shortest=16) for part in (transcript.text, transcript.thinking))
            return replace(reply, text=text, thinking=thinking, seconds=time.monotonic() - start)

        return self._persist(attempt, stop, watcher)

    def _ask_once(self, question: Question, transcript: Transcript) -> Reply:
        try:
            reply = self.route.ask(question, transcript)
        except ModelFault as fault:
            return Reply(fault=fault.kind)
        except Withheld:
            if self._is_teacher:  # its filter is part of it, where a candidate's is its host's
                return Reply(fault="refused")
            raise
        wrote_nothing = not (transcript.text or transcript.thinking or reply.output_tokens)
        # A teacher's empty reply would be kept, as a wrong solution, for every candidate.
        if reply.is_whole and (wrote_nothing or (self._is_teacher and not transcript.text.strip())):
            raise Hiccup("the reply was empty")
        return reply

    def _persist[T](self, attempt: Callable[[], T], stop: threading.Event, watcher: Watcher) -> T:
        failures, answers_seen = 0, self._answers
        while True:
            try:
                return attempt()
            except Refusal as refusal:
                raise self._noted(refusal) from None
            except Hiccup as hiccup:
                if isinstance(hiccup, Unreachable) and not self._answers:
                    raise self._noted(Refusal(str(hiccup))) from None
                if hiccup.rate_limited and self._answers > answers_seen:
                    failures, answers_seen = 0, self._answers  # others are getting through, so our turn will come
                backoff = FIRST_WAIT * 2**failures * random.uniform(1, 1.25)
                failures += 1
                retries = self._retries + (EXTRA_RATE_LIMIT_RETRIES if hiccup.rate_limited else 0)
                if isinstance(hiccup, ColdStart):
                    retries = max(retries, COLD_START_RETRIES)
                    watcher.waiting("waiting for the model to start")
                if failures > retries or stop.wait(min(max(backoff, hiccup.retry_after or 0), LONGEST_WAIT)):
                    message = f"no answer in {failures} attempts: {str(hiccup).rstrip('.')}. Run it again to resume."
                    raise self._noted(GaveUp(message, lasting=isinstance(hiccup, Unreachable))) from None

    def _noted(self, refusal: Refusal) -> Refusal:
        """Say so if it is the teacher's, and remember it if it is for good."""
        refusal.args = (_encodable(f"teacher: {refusal}" if self._is_teacher else str(refusal)),)
        if refusal.lasting:
            self.lasting_failure = str(refusal)
        return refusal


@cache
def _listed_price(model: str) -> Price | None:
    """Under its whole name or any shorter one, since a proxy puts prefixes before it and spaces into it."""
    path, parts = Path(str(distribution("litellm").locate_file(_PRICES))), model.split("/")
    table = json.loads(path.read_bytes()) if path.is_file() else {}
    for name in ("/".join(parts[start:]) for start in range(len(parts))):
        entry = table.get(name) or table.get(name.lower().replace(" ", "-")) or {}
        if (read := entry.get("input_cost_per_token")) and (written := entry.get("output_cost_per_token")):
            return Price(input=round(read * 1e6, 6), output=round(written * 1e6, 6), source="LiteLLM's table")
    return None


def _encodable(text: str) -> str:
    """JSON can carry half of a surrogate pair, which no file can hold. A stream can split a whole one."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
