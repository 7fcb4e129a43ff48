"""Asking a program about each held-out sentence. DSPy's Evaluate would score an outage as a wrong answer."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import dspy

from grammatike.adapter import TableAdapter
from grammatike.bakeoff.models.engine import Engine, messages_of, response_of
from grammatike.bakeoff.models.failures import GaveUp, NotAsked, StageFailed
from grammatike.bakeoff.models.route import Messages, Reply
from grammatike.bakeoff.results.records import ExampleResult, Outcome
from grammatike.signature import SyntaxAnalysis
from grammatike.tables import write_table
from grammatike.validation import find_unanchored_coordinated_verbs, validate

Metric = Callable[[dspy.Example, dspy.Prediction], dspy.Prediction]

MOST_FINDINGS = 50
_ADAPTER = TableAdapter()
_REASONS: dict[Outcome, str] = {
    "cut off": "the reply reached the output limit (--max-tokens raises it)",
    "loop": "the reply repeated itself, and was ended there",
    "garbled": "the server could not make out what the model wrote",
    "refused": "the model's filter withheld the reply",
    "empty": "the reply has no text",
    "unparseable": "the reply has no readable table",
}


class Unanswered(StageFailed):
    def __init__(self, cause: StageFailed | None, reasons: dict[str, str]) -> None:
        super().__init__(str(cause))
        self.reasons = reasons


def fresh_program() -> dspy.Module:
    return dspy.ChainOfThought(SyntaxAnalysis)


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


def score_examples(
    program: dspy.Module, examples: Sequence[dspy.Example], metric: Metric, engine: Engine
) -> list[ExampleResult]:
    """A result for every example, or Unanswered: the mean of those that got through is no true score."""

    def attempt(example: dspy.Example) -> ExampleResult | StageFailed:
        if engine.stopped.is_set():
            return NotAsked()
        try:
            return _score(program, example, metric, engine)
        except StageFailed as failure:
            return failure

    pool = ThreadPoolExecutor(engine.client.concurrency)
    try:
        outcomes = list(pool.map(attempt, examples))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for replies
    results = [outcome for outcome in outcomes if isinstance(outcome, ExampleResult)]
    if len(results) < len(examples):
        reasons = {
            example.slug: str(outcome)
            for example, outcome in zip(examples, outcomes, strict=True)
            if isinstance(outcome, GaveUp)
            or (
                isinstance(outcome, StageFailed)
                and not isinstance(outcome, NotAsked)
                and str(outcome) != str(engine.failure)
            )
        }
        raise Unanswered(engine.failure, reasons)
    return results


def _score(program: dspy.Module, example: dspy.Example, metric: Metric, engine: Engine) -> ExampleResult:
    prediction = None
    with asking(engine.lm), suppress(dspy.AdapterParseError):
        prediction = program(**example.inputs())
    reply = engine.last_reply
    known = {"slug": example.slug, "construction": example.construction, "reply": reply}
    if prediction is None:
        outcome: Any = reply.fault or ("cut off" if reply.cut_off else "unparseable" if reply.text.strip() else "empty")
        return ExampleResult(**known, outcome=outcome, feedback=_REASONS[outcome])
    return ExampleResult(
        **known,
        **metric(example, prediction),
        outcome="scored",
        verbalunits=write_table(prediction.verbalunits),
        tokengraph=write_table(prediction.tokengraph),
        findings=(validate(example.tokens, prediction) + find_unanchored_coordinated_verbs(prediction))[:MOST_FINDINGS],
    )
