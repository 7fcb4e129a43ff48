"""What a stage could ask, worked out without asking."""

from statistics import fmean
from typing import NamedTuple

from grammatike import GOLD_EXAMPLES
from grammatike.scheme import settled_words

from ..models import Client, Price, Question, Reply, estimate_tokens
from ..plan import MINIBATCH, Plan
from ..results import REAL_SENTENCE_WORDS, Cost, RunRecord, cost_of, score_reply, sentence_cost
from ..roster import TEACHER
from ..split import Split
from .demos import with_plan
from .scoring import fresh_program, prompt_for


class StageEstimate(NamedTuple):
    stage: str
    candidate_requests: int
    teacher_requests: int
    prompt_tokens: int
    teacher_is_shared: bool = False  # its answers serve every candidate


def estimate_stage(name: str, plan: Plan, split: Split) -> StageEstimate:
    """The most requests that it could make, before retries."""
    program, to_candidate, to_teacher = fresh_program(plan.instructions.text), 0, 0
    if name == "gepa":
        to_candidate, to_teacher = plan.gepa.most_requests(len(split.training))
    elif name == "bootstrap":
        to_candidate, to_teacher = plan.demos.most_requests(len(split.training))
        program.predict.demos = list(map(with_plan, split.training[: max(plan.demos.bootstrapped, plan.demos.labeled)]))
    prompt_tokens = Question(prompt_for(program, split.longest)).tokens
    is_shared = name == "bootstrap" and not plan.demos.searches
    return StageEstimate(name, to_candidate + len(split.held_out), to_teacher, prompt_tokens, is_shared)


def teacher_cost(teacher: Client, records: list[RunRecord], words: float | None) -> Cost:
    """From its own row. Without one, from its price and a correct answer's length, so without any thinking."""
    own = [record for record in records if record.provider == TEACHER and record.model == teacher.candidate.model]
    return sentence_cost(own[0], words) if own else listed_cost(teacher.price(), words)


def listed_cost(price: Price | None, words: float | None) -> Cost:
    example = max(GOLD_EXAMPLES, key=lambda example: len(example.tokens))
    answer = estimate_tokens(f"{example.verbalunits}{example.tokengraph}")
    reply = Reply(prompt_tokens=Question(prompt_for(fresh_program(), example)).tokens, output_tokens=answer)
    return Cost(cost_of([score_reply(example, reply)], price, words).dollars)


def candidate_cost(client: Client, estimate: StageEstimate, records: list[RunRecord], split: Split) -> tuple[Cost, int]:
    """Of all of a stage's requests, and how many go at once. Time is known only from an earlier row of this model."""
    words = fmean(settled_words(example)[1] for example in split.held_out)
    own = [record for record in records if record.model == client.candidate.model]
    row = min(own, key=lambda record: record.stage != estimate.stage, default=None)
    cost, at_once = (sentence_cost(row, words), row.at_once) if row else (listed_cost(client.price(), words), 1)
    return cost.times(estimate.candidate_requests), min(at_once, MINIBATCH) if estimate.stage == "gepa" else at_once


def lessons_cost(teacher: Client, estimate: StageEstimate, records: list[RunRecord]) -> Cost:
    """A proposal reads the instructions and a minibatch's answers, and writes the instructions again."""
    if estimate.teacher_is_shared:
        dollars = teacher_cost(teacher, records, REAL_SENTENCE_WORDS).dollars
    else:
        price = teacher.price()
        dollars = price.of(2 * estimate.prompt_tokens, estimate.prompt_tokens) if price else None
    return Cost(dollars).times(estimate.teacher_requests)
