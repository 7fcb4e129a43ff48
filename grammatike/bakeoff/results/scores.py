"""From a reply to its scores, alike for one that has just come and for one of last month."""

import inspect
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import dspy

from grammatike import find_unanchored_coordinated_verbs, validate
from grammatike.replies import read_reply
from grammatike.scheme import Analysis, Token, settled_words
from grammatike.tables import write_table
from grammatike.trouble import count_trouble

from ..digest import digest
from ..experiment import Metric
from ..models import Reply
from .runs import ExampleResult, Outcome

_SUB_SCORES = ("field_score", "relation_score", "vu_score")
MOST_FINDINGS = 50
_REASONS: dict[Outcome, str] = {
    "cut off": "the reply reached the output limit (--max-tokens raises it)",
    "loop": "the reply repeated itself, and was ended there",
    "garbled": "the server could not make out what the model wrote",
    "refused": "the model's filter withheld the reply",
    "empty": "the reply has no text",
    "unparseable": "the reply has no row for the tokens that were asked",
}


def score_stored_reply(gold: dspy.Example, reply: Reply, metric: Metric) -> ExampleResult:
    return score_answer(gold, reply, answer_in(reply, gold.tokens), metric)


def answer_in(reply: Reply, tokens: Sequence[Token]) -> Analysis | None:
    """Read as TableAdapter read it when it arrived."""
    return read_reply(reply.answer_text, tokens) if reply.is_whole else None


def score_answer(gold: dspy.Example, reply: Reply, answer: Analysis | None, metric: Metric) -> ExampleResult:
    known = {"slug": gold.slug, "construction": gold.construction, "passage": gold.passage, "reply": reply}
    known["settled_words"], known["words"] = settled_words(gold)
    if answer is None:
        of_nothing = metric(gold, Analysis([], []))  # 0, or None for what the gold leaves open
        known |= {name: of_nothing[name] for name in _SUB_SCORES}
        return ExampleResult(**known, outcome=_failure_of(reply), feedback=why_it_failed(reply))
    findings = validate(gold.tokens, answer) + find_unanchored_coordinated_verbs(answer)
    return ExampleResult(
        **known,
        **metric(gold, answer),
        outcome="scored",
        verbalunits=write_table(answer.verbalunits),
        tokengraph=write_table(answer.tokengraph),
        trouble=count_trouble(gold.tokens, answer),
        findings=findings[:MOST_FINDINGS],
    )


def why_it_failed(reply: Reply) -> str:
    reason = _REASONS[_failure_of(reply)]
    return f"{reason} ({reply.refusal_category})" if reply.refusal_category else reason


def _failure_of(reply: Reply) -> Outcome:
    if reply.fault and reply.fault != "too long":
        return reply.fault
    return "cut off" if reply.cut_off else "unparseable" if reply.answer_text.strip() else "empty"


@cache
def scorer_version(metric: Metric) -> str:
    """Changes with any edit to the metric, or to the Greek library, which has the reader."""
    modules = sorted((file for file in files("grammatike").iterdir() if file.name.endswith(".py")), key=str)
    own_source = inspect.getsource(metric) if inspect.isfunction(metric) else repr(metric)
    return digest([own_source, *(module.read_text(encoding="utf-8") for module in modules)], 12)
