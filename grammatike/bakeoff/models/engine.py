"""One model's part in one stage, as a DSPy engine: it never sends a request twice, and it counts."""

import threading
from concurrent.futures import Future
from functools import partial
from typing import Any

import dspy
from dspy import lm15

from ..digest import digest
from .client import Client, Watcher
from .failures import NotAsked, Overflow, StageFailed
from .journal import Journal
from .route import Fault, Messages, Question, Reply, Serving, Usage, mean_tokens
from .secrets import redact


class _LM(dspy.BaseLM):
    """DSPy keeps a rollout id from its engines, since only its own cache needs one. So does ours."""

    def __call__(self, prompt: Any = None, **options: Any) -> Any:
        self.engine.this_thread.rollout = options.get("rollout_id", self.kwargs.get("rollout_id"))
        return super().__call__(prompt, **options)


class Engine:
    def __init__(self, client: Client, journal: Journal, is_optimizing: bool = False, presses_on: bool = False) -> None:
        self.client, self.journal = client, journal
        self.lm = _LM(client.candidate.model, engine=self, cache=False, num_retries=0)
        self.watcher, self.stopped, self.this_thread = Watcher(), threading.Event(), threading.local()
        self.failure: StageFailed | None = None
        self.is_optimizing = is_optimizing  # a prompt that is too long then fails alone, and not the stage
        self.presses_on = presses_on  # past a failure that may be one request's own
        self.too_long: list[Messages] = []  # each such prompt, without its sentence
        self._requests: dict[str, Future[tuple[Reply, bool]]] = {}  # by key: the reply, and whether it was reused
        self._first_prompt: Messages | None = None
        self._failures_in_a_row, self._lock = 0, threading.Lock()

    @property
    def last_reply(self) -> Reply:
        """This thread's latest reply, whole: DSPy passes on only what it could parse."""
        return self.this_thread.reply

    def complete(self, request: Any) -> Any:
        reply = self.ask(Question(messages_of(request), request.config.temperature, self.this_thread.rollout))
        self.watcher.answered()
        return response_of(request, reply)

    def ask(self, question: Question) -> Reply:
        own_choices = [choice for choice in (question.temperature, question.rollout) if choice is not None]
        key = digest([self.client.settings.model_dump(), question.messages, *own_choices])
        fresh: Future[tuple[Reply, bool]] = Future()
        with self._lock:
            request = self._requests.setdefault(key, fresh)
            if self._first_prompt is None:
                self._first_prompt = question.messages[:-1]
        if request is fresh:
            try:
                fresh.set_result(self._answer(key, question))
                self._failures_in_a_row = 0
            except NotAsked:
                fresh.set_exception(NotAsked(str(self.failure)))
            except StageFailed as failure:
                fresh.set_exception(self._stop(failure))
            except Exception as error:  # noqa: BLE001  (a full disk, say: DSPy would score it 0)
                fresh.set_exception(self._stop(StageFailed(redact(f"{type(error).__name__}: {error}"))))
        self.this_thread.reply, self.this_thread.key = request.result()[0], key
        return self.last_reply

    def _answer(self, key: str, question: Question) -> tuple[Reply, bool]:
        request = partial(self.client.ask, question, self.stopped, self.watcher)
        try:
            return self.journal.answer(key, request, self.client.still_trusts)
        except Overflow:
            if not self.is_optimizing or question.messages[:-1] == self._first_prompt:
                raise
            self.too_long.append(question.messages[:-1])
            return Reply(fault="too long"), False

    def _stop(self, failure: StageFailed) -> StageFailed:
        with self._lock:
            self._failures_in_a_row += 1
            is_outage = self.client.lasting_failure or self._failures_in_a_row > 4 + self.client.concurrency
            if self.presses_on and not is_outage:
                return failure
            self.failure = self.failure or failure
        self.stopped.set()
        return failure

    def close(self) -> None:
        """Send nothing more, but wait for the answers on their way: they are paid for."""
        self.stopped.set()
        for request in list(self._requests.values()):
            request.exception()
        del self.lm  # it refers back to the engine, which would keep every reply in memory after the stage

    def forget(self, last: int) -> None:
        """Have the next run ask the latest requests afresh."""
        self.journal.forget(list(self._requests)[-last:])

    def forget_last_reply(self) -> None:
        self.journal.forget([self.this_thread.key])

    def _answers(self) -> list[tuple[Reply, bool]]:
        answers = [request.result() for request in list(self._requests.values()) if not request.exception()]
        return [(reply, reused) for reply, reused in answers if reply.fault != "too long"]

    def serving(self) -> Serving:
        return self.client.serving_of([reply for reply, _ in self._answers()])

    def usage(self, count_reused: bool = True) -> Usage:
        answers = self._answers()
        replies = [reply for reply, reused in answers if count_reused or not reused]
        usage = Usage(calls=len(replies), reused=sum(reused for _, reused in answers))
        for name in "prompt_tokens", "output_tokens", "cost":
            values = [getattr(reply, name) for reply in replies]
            if values and None not in values:  # a partial sum would pass for the whole
                setattr(usage, name, sum(values))
        if (price := self.serving().price) and (counts := mean_tokens(replies)):
            usage.estimated_cost = len(replies) * price.of(*counts)
        return usage

    def faults(self, kind: Fault) -> int:
        return sum(reply.fault == kind for reply, _ in self._answers())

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
