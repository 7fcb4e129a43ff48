"""One answerer's part in one piece of work, as a DSPy engine. It sends nothing twice, and mixes no answerers."""

import threading
import time
from concurrent.futures import Future
from typing import Any, NamedTuple

import dspy
from dspy import lm15

from .answerer import Answerer, what_changed
from .client import Client, Watcher
from .failures import AnswererChanged, NotAsked, Overflow, StageFailed
from .reply_store import Kept, ReplyStore
from .route import Messages, Question, Reply, Serving, Usage, usage_of
from .secrets import redact

_FAILURES_OF_AN_OUTAGE = 5  # in a row, besides those that were in flight together


class _Answer(NamedTuple):
    question: Question | None  # kept only for the teacher's advice, since a corpus's would fill the memory
    reply: Reply
    was_reused: bool


class Stopwatch:
    """Seconds since starting, plus what earlier runs spent on the replies that were reused."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._earlier = 0.0

    @property
    def elapsed(self) -> float:
        return self._earlier + time.monotonic() - self._started

    def count_in(self, earlier: float) -> None:
        self._earlier = max(self._earlier, earlier)


class _LM(dspy.BaseLM):
    """DSPy keeps a rollout id from its engines, since only its own cache needs one. So does ours."""

    def __call__(self, prompt: Any = None, **options: Any) -> Any:
        self.engine.this_thread.rollout = options.get("rollout_id", self.kwargs.get("rollout_id"))
        return super().__call__(prompt, **options)


class Engine:
    def __init__(self, client: Client, replies: ReplyStore, purpose: str, answerer: Answerer | None = None) -> None:
        """Every reply will be `answerer`'s: by default, whoever answered this client's model last."""
        self.client = client
        self.answerer = answerer or replies.as_last_seen(client.answerer)
        self.lm = _LM(client.candidate.model, engine=self, cache=False, num_retries=0)
        self.watcher = Watcher()
        self.stopwatch = Stopwatch()
        self.this_thread = threading.local()
        self.failure: StageFailed | None = None
        self.is_optimizing = False  # a prompt that is too long then fails alone, and not the stage
        self.goes_on_after_a_failure = False  # one that may be a single request's own
        self.too_long: list[Messages] = []  # each such prompt, without its sentence
        self._replies = replies
        self._purpose = purpose
        self._requests: dict[str, Future[_Answer]] = {}
        self._first_prompt: Messages | None = None
        self._failures_in_a_row = 0
        self._stopped = threading.Event()
        self._lock = threading.Lock()

    @property
    def last_reply(self) -> Reply:
        """This thread's latest reply, whole: DSPy passes on only what it could parse."""
        return self.this_thread.reply

    def complete(self, request: Any) -> Any:
        """DSPy calls this for each request that is made of `self.lm`."""
        reply = self.ask(Question(messages_of(request), request.config.temperature, self.this_thread.rollout))
        self.watcher.answered()
        return response_of(request, reply)

    def ask(self, question: Question) -> Reply:
        fresh: Future[_Answer] = Future()
        with self._lock:
            request = self._requests.setdefault(question.key, fresh)
            if self._first_prompt is None:
                self._first_prompt = question.messages[:-1]
        if request is fresh:
            try:
                fresh.set_result(self._answer(question))
                self._failures_in_a_row = 0
            except NotAsked:
                fresh.set_exception(self._not_asked())
            except StageFailed as failure:
                fresh.set_exception(self._stop(failure))
            except Exception as error:  # noqa: BLE001  (a full disk, say: DSPy would score it 0)
                fresh.set_exception(self._stop(StageFailed(redact(f"{type(error).__name__}: {error}"))))
        self.this_thread.reply = request.result().reply
        self.this_thread.question = question
        return self.last_reply

    def _answer(self, question: Question) -> _Answer:
        if not (kept := self.kept(question)):
            with self._replies.alone_with(self._purpose, self.answerer, question):
                kept = self.kept(question)  # another command may have been asking it
                if not kept:
                    reply = self._request(question)
        if kept:
            reply = kept.reply
            self.stopwatch.count_in(kept.elapsed)
        self._require_the_same_answerer(reply)
        return _Answer(None if question.passage else question, reply, was_reused=bool(kept))

    def kept(self, question: Question) -> Kept | None:
        limit = self.client.output_limit(question)
        return self._replies.find(self._purpose, self.answerer, question, self.client.settings, limit)

    def _request(self, question: Question) -> Reply:
        expected = self.answerer
        try:
            reply = self.client.ask(question, self._stopped, self.watcher)
        except Overflow:
            if not self.is_optimizing or question.messages[:-1] == self._first_prompt:
                raise
            self.too_long.append(question.messages[:-1])
            return Reply(fault="too long")
        author = expected.served(reply.served_by, reply.served_as)
        self._replies.add(self._purpose, author, question, Kept(reply, self.stopwatch.elapsed))
        return reply

    def _require_the_same_answerer(self, reply: Reply) -> None:
        with self._lock:
            author = self.answerer.served(reply.served_by, reply.served_as)
            if change := what_changed(self.answerer, author):
                raise AnswererChanged(f"{self.client.candidate.label} is not answered as before: {change}.")
            self.answerer = author

    def _stop(self, failure: StageFailed) -> StageFailed:
        with self._lock:
            self._failures_in_a_row += 1
            is_outage = self._failures_in_a_row >= _FAILURES_OF_AN_OUTAGE + self.client.concurrency
            would_recur = is_outage or self.client.lasting_failure or isinstance(failure, AnswererChanged)
            if self.goes_on_after_a_failure and not would_recur:
                return failure
            self.failure = self.failure or failure
        self._stopped.set()
        return failure

    def _not_asked(self) -> StageFailed:
        return self.failure if isinstance(self.failure, AnswererChanged) else NotAsked(str(self.failure))

    def close(self) -> None:
        """Send nothing more, but wait for the answers on their way: they are paid for."""
        self._stopped.set()
        for request in list(self._requests.values()):
            request.exception()
        del self.lm  # it refers back to the engine, which would keep every reply in memory after the stage

    def retire_advice(self, latest: int) -> None:
        """Have the next run ask afresh."""
        for question in [answer.question for answer in self._answers() if answer.question][-latest:]:
            self._replies.retire(self._purpose, self.answerer.model, question)

    def retire_last_reply(self) -> None:
        self._replies.retire(self._purpose, self.answerer.model, self.this_thread.question)

    def _answers(self) -> list[_Answer]:
        answers = [request.result() for request in list(self._requests.values()) if not request.exception()]
        return [answer for answer in answers if answer.reply.fault != "too long"]

    def serving(self) -> Serving:
        replies = [answer.reply for answer in self._answers()]
        if not replies:
            return Serving()
        return Serving(
            provider=self.answerer.provider,
            model=self.answerer.served_name,
            output_cap=min(filter(None, (reply.output_cap for reply in replies)), default=None),
            price=self.client.price(self.answerer.provider),
        )

    def usage(self, count_reused: bool = True) -> Usage:
        answers = self._answers()
        counted = [answer.reply for answer in answers if count_reused or not answer.was_reused]
        usage = usage_of(counted, self.serving().price)
        usage.reused = sum(answer.was_reused for answer in answers)
        return usage

    def refusals(self) -> list[str | None]:
        """The category of each, where one was given."""
        return [answer.reply.refusal_category for answer in self._answers() if answer.reply.fault == "refused"]

    @property
    def asked(self) -> int:
        return len(self._requests)


def messages_of(request: Any) -> Messages:
    system = [{"role": "system", "content": request.system}] if request.system else []
    return system + [{"role": message.role, "content": message.text} for message in request.messages]


def response_of(request: Any, reply: Reply) -> Any:
    """To the adapter, any reply that is not whole was cut off."""
    message = lm15.Message.assistant(reply.answer_text)
    finish_reason = "stop" if reply.is_whole else "length"
    return lm15.Response(id=None, model=request.model, message=message, finish_reason=finish_reason, usage=lm15.Usage())
