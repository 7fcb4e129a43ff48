"""Asking a program about each held-out sentence. DSPy's Evaluate would score an outage as a wrong answer."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import dspy

from grammatike import TableAdapter

from ..experiment import Metric
from ..models import Engine, Messages, NotAsked, Reply, StageFailed, messages_of, response_of
from ..results import ExampleResult, score_answer

_ADAPTER = TableAdapter()


def asking(lm: Any, **settings: Any) -> Any:
    """The DSPy context of every request. Histories and traces would only grow."""
    return dspy.context(**{"lm": lm, "adapter": _ADAPTER, "disable_history": True, "trace": None} | settings)


def prompt_for(program: dspy.Module, example: dspy.Example) -> Messages:
    """The messages that the program would send."""
    sent = []

    def complete(request: Any) -> Any:
        sent.append(messages_of(request))
        return response_of(request, Reply(""))

    recorder = dspy.BaseLM("none", engine=SimpleNamespace(complete=complete), cache=False)
    with asking(recorder), suppress(dspy.AdapterParseError):
        program(**example.inputs())
    return sent[0]


def ask_about_each[Item, Result](
    items: Sequence[Item], ask: Callable[[Item], Result], engine: Engine
) -> list[Result | StageFailed]:
    """As many at once as the model takes. Each item has a result, or the failure that it met."""

    def attempt(item: Item) -> Result | StageFailed:
        try:
            return NotAsked(str(engine.failure)) if engine.failure and not engine.goes_on_after_a_failure else ask(item)
        except StageFailed as failure:
            return failure

    pool = ThreadPoolExecutor(engine.client.concurrency)
    try:
        return list(pool.map(attempt, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for replies


def score_example(program: dspy.Module, metric: Metric, engine: Engine, example: dspy.Example) -> ExampleResult:
    answer = answer_of(program, engine, **example.inputs())
    return score_answer(example, engine.last_reply, answer, metric)


def answer_of(program: dspy.Module, engine: Engine, **inputs: Any) -> dspy.Prediction | None:
    """None if the reply, which is then the engine's last, has no analysis."""
    with asking(engine.lm), suppress(dspy.AdapterParseError):
        return program(**inputs)
    return None
