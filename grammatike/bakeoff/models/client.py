"""Asking a model patiently, and telling its own failures from its server's."""

import random
import re
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import count

from ..roster import TEACHER, Candidate
from .answerer import Answerer
from .failures import (
    ColdStart,
    EmptyReply,
    GaveUp,
    ModelFault,
    NotAsked,
    Refusal,
    StageFailed,
    TransientError,
    Unreachable,
    Withheld,
)
from .prices import listed_price
from .providers.limits import SHORTEST_ANSWER_TOKENS
from .providers.transport import quoted
from .route import SIMPLEST_QUESTION, Price, Question, Reply, Route, Settings
from .secrets import redact
from .throttle import HeadStart, Throttle
from .transcript import Transcript

FIRST_WAIT = 0.5
LONGEST_WAIT = 30.0
EXTRA_RATE_LIMIT_RETRIES = 2  # with the default of five, enough to outlast a limit by the minute
COLD_START_RETRIES = 25  # about ten minutes
_EMPTY_REPLY_RETRIES = 3  # before a teacher's filter is suspected
_BROKEN_LETTER = "\ufffd"
_SPARE_ROWS = 20  # a table has a row for each line of the token list, and some for implied words


class Watcher:
    """Is told how a stage is getting on. This one tells nobody."""

    def answered(self) -> None: ...

    def heard(self, text: str) -> None: ...

    def waiting(self, reason: str) -> None: ...

    def scored(self, score: float) -> None: ...


type ShowProgress = Callable[[str, int], AbstractContextManager[Watcher]]  # takes a title and a total


class Client:
    """A candidate or the teacher, for the length of a run."""

    settings: Settings  # once prepared

    def __init__(self, candidate: Candidate, route: Route, address: str, concurrency: int, retries: int) -> None:
        self.candidate = candidate
        self.route = route
        self.address = address
        self.concurrency = concurrency
        self.lasting_failure: str | None = None
        self.answers = 0
        self._retries = retries
        self._is_teacher = candidate.provider == TEACHER
        self._throttle = Throttle(concurrency)
        self._head_start = HeadStart()
        self._streams = True
        self._doubts_the_stream = route.can_stream
        self._preparing = threading.Lock()
        self._possible_notices: dict[str, str | None] = {}  # by wording: the sentence that got it; None once cleared

    @property
    def answerer(self) -> Answerer:
        return Answerer.of(self.candidate.model, self.address, self.settings).served(self.route.provider, None)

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

    def price(self, provider: str | None = None) -> Price | None:
        if given := self.candidate.price:
            return Price(input=given[0], output=given[1], source="the roster")
        return self.route.price(provider) or (listed_price(self.candidate.model) if self._is_teacher else None)

    def output_limit(self, question: Question) -> int:
        return self.route.output_limit(question) or self.settings.max_tokens

    def ask(self, question: Question, stop: threading.Event, watcher: Watcher) -> Reply:
        empty_replies = count()

        def attempt() -> Reply:
            try:
                reply = self._ask_past_any_relay(question, stop, watcher)
            except EmptyReply:
                has_persisted = next(empty_replies) >= min(_EMPTY_REPLY_RETRIES, self._retries)
                if not (self._is_teacher and has_persisted and question.passage):
                    raise
                self._ask_once(SIMPLEST_QUESTION, stop, watcher)  # if it answers that, its filter took this sentence
                return Reply(fault="refused")
            if reply.could_be_a_notice(question):
                self._refuse_a_notice(reply, question, stop)
            return reply

        return self._persist(attempt, stop, watcher)

    def _ask_past_any_relay(self, question: Question, stop: threading.Event, watcher: Watcher) -> Reply:
        """Some relays spoil a letter that a stream has split. Some models write a broken one themselves."""
        streams = self._streams
        first = self._ask_once(question, stop, watcher, streams)
        if not (streams and self._doubts_the_stream and first.is_whole and _BROKEN_LETTER in first.answer_text):
            return first
        try:
            second = self._ask_once(question, stop, watcher, is_streamed=False)
            self._streams &= _BROKEN_LETTER in second.answer_text
        except TransientError:  # a router ends a silent reply after two minutes
            second = self._ask_once(question, stop, watcher)
        self._doubts_the_stream &= second.answer_text != first.answer_text
        return replace(second, spoilt_usage=(first.prompt_tokens, first.output_tokens, first.cost))

    def _ask_once(self, question: Question, stop: threading.Event, watcher: Watcher, is_streamed: bool = True) -> Reply:
        takes_turns = question.passage and self.route.gains_from_a_head_start

        def heard(text: str) -> None:
            if takes_turns:
                self._head_start.end()
            watcher.heard(text)

        transcript = Transcript(question.messages[-1]["content"].count("\n") + _SPARE_ROWS, heard, is_streamed)
        with self._head_start.taken_or_awaited() if takes_turns else nullcontext(), self._throttle.slot():
            if stop.is_set():
                raise NotAsked
            start = time.monotonic()
            reply = self._reply_or_fault(question, transcript)
        self.answers += 1
        # A reply is scored, so only a secret too long to be a word of the scheme is taken out of it.
        text, thinking = (redact(_encodable(part), shortest=16) for part in (transcript.text, transcript.thinking))
        seconds = time.monotonic() - start
        return replace(reply, text=text, thinking=thinking, seconds=seconds, output_limit=self.output_limit(question))

    def _reply_or_fault(self, question: Question, transcript: Transcript) -> Reply:
        try:
            reply = self.route.ask(question, transcript)
        except ModelFault as fault:
            return Reply(fault=fault.kind)
        except Withheld as withheld:
            if self._is_teacher:  # its filter is part of it, where a candidate's is its host's
                return Reply(fault="refused", refusal_category=withheld.category)
            raise
        wrote_nothing = not (transcript.text or transcript.thinking or reply.output_tokens)
        # A teacher's empty reply would be kept, as a wrong solution, for every candidate.
        if reply.is_whole and (wrote_nothing or (self._is_teacher and not transcript.text.strip())):
            raise EmptyReply
        return reply

    def _refuse_a_notice(self, reply: Reply, question: Question, stop: threading.Event) -> None:
        """A weak model may give two sentences the same excuse. Only a server gives it to the simplest question too."""
        wording = _wording(reply)
        first_given_for = self._possible_notices.setdefault(wording, question.passage)
        if first_given_for in (None, question.passage):
            return
        if _wording(self._ask_once(SIMPLEST_QUESTION, stop, Watcher())) == wording:
            problem = f"{self.address} answers every request with the same words ({quoted(reply.text)})"
            raise Refusal(f"{problem}, so no model is behind it now. Run it again once the server is up.")
        self._possible_notices[wording] = None

    def _persist[T](self, attempt: Callable[[], T], stop: threading.Event, watcher: Watcher) -> T:
        failures = 0
        answers_seen = self.answers
        while True:
            try:
                return attempt()
            except Refusal as refusal:
                raise self._noted(refusal) from None
            except TransientError as error:
                if isinstance(error, Unreachable) and not self.answers:
                    raise self._noted(Refusal(str(error))) from None
                if error.rate_limited and self.answers > answers_seen:
                    failures = 0  # others are getting through, so our turn will come
                    answers_seen = self.answers
                backoff = FIRST_WAIT * 2**failures * random.uniform(1, 1.25)
                failures += 1
                retries = self._retries + (EXTRA_RATE_LIMIT_RETRIES if error.rate_limited else 0)
                if isinstance(error, ColdStart):
                    retries = max(retries, COLD_START_RETRIES)
                    watcher.waiting("waiting for the model to start")
                if failures > retries or stop.wait(min(max(backoff, error.retry_after or 0), LONGEST_WAIT)):
                    message = f"no answer in {failures} attempts: {str(error).rstrip('.')}. Run it again to resume."
                    raise self._noted(GaveUp(message, lasting=isinstance(error, Unreachable))) from None

    def _noted(self, refusal: Refusal) -> Refusal:
        """Say so if it is the teacher's, and remember it if it is for good."""
        refusal.args = (_encodable(f"teacher: {refusal}" if self._is_teacher else str(refusal)),)
        if refusal.lasting:
            self.lasting_failure = str(refusal)
        return refusal


def _wording(reply: Reply) -> str:
    """Without any time or request id."""
    return " ".join(word for word in reply.text.split() if not re.search(r"\d", word))


def _encodable(text: str) -> str:
    """JSON can carry half of a surrogate pair, which no file can hold. A stream can split a whole one."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
