"""One model's part in one stage, as a DSPy engine: it never sends a request twice, and it counts."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import dspy
from dspy import lm15

from grammatike.bakeoff.digest import digest

from .client import Client, StageFailed
from .journal import Journal
from .route import Messages, Reply, Usage


class Engine:
    def __init__(self, client: Client, journal: Journal) -> None:
        self.client, self.journal = client, journal
        self.lm = dspy.BaseLM(client.candidate.model, engine=self, cache=False, num_retries=0)
        self.on_answer: Callable[[], None] = lambda: None
        self.failure: StageFailed | None = None
        self.stopped = threading.Event()
        self._requests: dict[str, Future[tuple[Reply, bool]]] = {}
        self._lock = threading.Lock()
        self._thread = threading.local()

    @property
    def last_reply(self) -> Reply:
        """This thread's latest reply, whole: DSPy passes on only what it could parse."""
        return self._thread.reply

    def complete(self, request: Any) -> Any:
        reply = self.ask(messages_of(request))
        self.on_answer()
        return response_of(request, reply)

    def ask(self, messages: Messages) -> Reply:
        key = digest([self.client.settings and self.client.settings.model_dump(), messages])
        fresh: Future[tuple[Reply, bool]] = Future()
        with self._lock:
            request = self._requests.setdefault(key, fresh)
        if request is fresh:
            try:
                fresh.set_result(self.journal.answer(key, lambda: self.client.ask(messages, self.stopped)))
            except StageFailed as failure:
                fresh.set_exception(self._stop(failure))
            except Exception as error:  # noqa: BLE001  (a full disk, say: DSPy would score it 0)
                fresh.set_exception(self._stop(StageFailed(f"{type(error).__name__}: {error}")))
        self._thread.reply = request.result()[0]
        return self.last_reply

    def _stop(self, failure: StageFailed) -> StageFailed:
        with self._lock:
            self.failure = self.failure or failure
        self.stopped.set()
        return failure

    def close(self) -> None:
        """Send nothing more, but wait for the answers on their way: they are paid for."""
        self.stopped.set()
        for request in list(self._requests.values()):
            request.exception()

    def forget(self, last: int) -> None:
        """Have the next run ask the latest requests afresh."""
        self.journal.forget(list(self._requests)[-last:])

    def usage(self, count_reused: bool = True) -> Usage:
        answers = [request.result() for request in self._requests.values() if not request.exception()]
        replies = [reply for reply, reused in answers if count_reused or not reused]
        return Usage.of(replies, reused=sum(reused for _, reused in answers))

    @property
    def asked(self) -> int:
        return len(self._requests)


def messages_of(request: Any) -> Messages:
    system = [{"role": "system", "content": request.system}] if request.system else []
    return system + [{"role": message.role, "content": message.text} for message in request.messages]


def response_of(request: Any, reply: Reply) -> Any:
    message = lm15.Message.assistant(reply.text)
    finish_reason = "length" if reply.cut_off else "stop"
    return lm15.Response(id=None, model=request.model, message=message, finish_reason=finish_reason, usage=lm15.Usage())
