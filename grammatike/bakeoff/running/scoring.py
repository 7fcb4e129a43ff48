"""Asking a program about each held-out sentence. DSPy's Evaluate would score an outage as a wrong answer."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, TypeVar

import dspy

from grammatike.adapter import TableAdapter
from grammatike.bakeoff.models.engine import Engine, messages_of, response_of
from grammatike.bakeoff.models.failures import GaveUp, NotAsked, StageFailed
from grammatike.bakeoff.models.route import Messages, Reply
from grammatike.bakeoff.results.records import ExampleResult
from grammatike.bakeoff.results.scores import Metric, score_answer
from grammatike.signature import SyntaxAnalysis

Item = TypeVar("Item")
Result = TypeVar("Result")
_ADAPTER = TableAdapter()


class Unanswered(StageFailed):
    def __init__(self, cause: StageFailed | None, reasons: dict[str, str]) -> None:
        super().__init__(str(cause))
        self.reasons = reasons


def fresh_program(instructions: str = SyntaxAnalysis.instructions) -> dspy.Module:
    return dspy.ChainOfThought(SyntaxAnalysis.with_instructions(instructions))


def asking(lm: Any, **settings: Any) -> Any:
    """The DSPy context of every request. Histories and traces would only grow."""
    return dspy.context(**{"lm": lm, "adapter": _ADAPTER, "disable_history": True, "trace": None} | settings)


def prompt_for(program: dspy.Module, example: dspy.Example) -> Messages:
    """The messages that the program would send."""
    sent = []

    def complete(request: Any) -> Any:
        sent.append(messages_of(request))
        return response_of(request, Reply(""))

    with (
        asking(dspy.BaseLM("none", engine=SimpleNamespace(complete=complete), cache=False)),
        suppress(dspy.AdapterParseError),
    ):
        program(**example.inputs())
    return sent[0]


def at_once(work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for replies


def score_examples(
    program: dspy.Module, examples: Sequence[dspy.Example], metric: Metric, engine: Engine
) -> list[ExampleResult]:
    """A result for every example, or Unanswered: the mean of those that got through is no true score."""

    def attempt(example: dspy.Example) -> ExampleResult | StageFailed:
        if engine.stopped.is_set():
            return NotAsked(str(engine.failure))
        try:
            return score_example(program, example, metric, engine)
        except StageFailed as failure:
            return failure

    outcomes = at_once(attempt, examples, engine.client.concurrency)
    results = [outcome for outcome in outcomes if isinstance(outcome, ExampleResult)]
    if len(results) < len(examples):
        reasons = {
            example.slug: str(outcome)
            for example, outcome in zip(examples, outcomes, strict=True)
            if isinstance(outcome, GaveUp) or (isinstance(outcome, StageFailed) and str(outcome) != str(engine.failure))
        }
        raise Unanswered(engine.failure, reasons)
    return results


def score_example(program: dspy.Module, example: dspy.Example, metric: Metric, engine: Engine) -> ExampleResult:
    answer = answer_of(program, engine, **example.inputs())
    return score_answer(example, engine.last_reply, answer, metric)


def answer_of(program: dspy.Module, engine: Engine, **inputs: Any) -> dspy.Prediction | None:
    """None if the reply, which is then the engine's last, has no analysis."""
    with asking(engine.lm), suppress(dspy.AdapterParseError):
        return program(**inputs)
    return None
