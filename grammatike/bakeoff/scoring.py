"""Asking a program about each held-out sentence. DSPy's Evaluate would score an outage as a wrong answer."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import dspy
from dspy.utils.exceptions import AdapterParseError

from ..adapter import TableAdapter
from ..gepa_metric import syntax_metric
from ..signature import SyntaxAnalysis
from ..tables import write_table
from ..validation import find_unanchored_coordinated_verbs, validate
from .model import NotAsked, StageFailed
from .providers.route import Messages, Reply
from .records import ExampleResult, Outcome
from .session import Session, messages_of, response_of

_ADAPTER = TableAdapter()
_REASONS: dict[Outcome, str] = {
    "cut off": "the reply reached the output limit (--max-tokens raises it)",
    "empty": "the reply has no text",
    "unparseable": "the reply has no readable table",
}


class Unanswered(StageFailed):
    def __init__(self, cause: StageFailed | None, reasons: dict[str, str]) -> None:
        super().__init__(str(cause))
        self.reasons = reasons


def fresh_program() -> Any:
    return dspy.ChainOfThought(SyntaxAnalysis)


def asking(lm: Any, **settings: Any) -> Any:
    """The DSPy context of every request. Histories and traces would only grow."""
    return dspy.context(lm=lm, adapter=_ADAPTER, disable_history=True, trace=None, **settings)


def prompt_for(program: Any, example: Any) -> Messages:
    """The messages that the program would send."""
    sent = []

    def complete(request: Any) -> Any:
        sent.append(messages_of(request))
        return response_of(request, Reply(""))

    with (
        asking(dspy.BaseLM("none", engine=SimpleNamespace(complete=complete), cache=False)),
        suppress(AdapterParseError),
    ):
        program(**example.inputs())
    return sent[0]


def score_examples(
    program: Any, examples: Sequence[Any], session: Session, on_done: Callable[[], None]
) -> list[ExampleResult]:
    """A result for every example, or Unanswered: the mean of those that got through is no true score."""

    def attempt(example: Any) -> ExampleResult | StageFailed:
        if session.stopped.is_set():
            return NotAsked()
        try:
            result = _score(program, example, session)
        except StageFailed as failure:
            return failure
        on_done()
        return result

    pool = ThreadPoolExecutor(session.model.concurrency)
    try:
        outcomes = list(pool.map(attempt, examples))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for replies
    results = [outcome for outcome in outcomes if isinstance(outcome, ExampleResult)]
    if len(results) < len(examples):
        failed = zip(examples, outcomes, strict=True)
        raise Unanswered(session.failure, {example.slug: str(it) for example, it in failed if type(it) is StageFailed})
    return results


def _score(program: Any, example: Any, session: Session) -> ExampleResult:
    prediction = None
    with asking(session.lm), suppress(AdapterParseError):
        prediction = program(**example.inputs())
    reply = session.last_reply
    known = {"slug": example.slug, "construction": example.construction, "reply": reply}
    if prediction is None:
        outcome: Outcome = "cut off" if reply.cut_off else "unparseable" if reply.text.strip() else "empty"
        return ExampleResult(**known, outcome=outcome, feedback=_REASONS[outcome])
    return ExampleResult(
        **known,
        **syntax_metric(example, prediction),
        outcome="scored",
        verbalunits=write_table(prediction.verbalunits),
        tokengraph=write_table(prediction.tokengraph),
        findings=validate(example.tokens, prediction) + find_unanchored_coordinated_verbs(prediction),
    )
