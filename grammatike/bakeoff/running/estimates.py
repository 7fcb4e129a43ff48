"""What a stage could ask, worked out without asking."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import dspy

from grammatike import GOLD_EXAMPLES, SyntaxAnalysis
from grammatike.scheme import settled_words

from ..decision import REAL_SENTENCE_WORDS, Cost, cost_of, sentence_cost
from ..experiment import Experiment
from ..models import Client, Price, Question, Reply, estimate_tokens
from ..plan import MINIBATCH, Plan
from ..results import Run, score_stored_reply
from ..roster import TEACHER
from ..split import Split
from .demos import with_plan
from .scoring import prompt_for


class StageEstimate(NamedTuple):
    stage: str
    candidate_requests: int
    teacher_requests: int
    prompt_tokens: int
    teacher_is_shared: bool = False  # its answers serve every candidate


def estimate_stage(name: str, plan: Plan, split: Split, experiment: Experiment) -> StageEstimate:
    """The most requests that it could make, before retries. Of a stage of the user's own, only its scoring."""
    program = experiment.program(plan.instructions.text)
    to_candidate = to_teacher = 0
    if name == "gepa":
        to_candidate, to_teacher = plan.gepa.most_requests(len(split.training))
    elif name == "bootstrap":
        to_candidate, to_teacher = plan.demos.most_requests(len(split.training))
        program.predict.demos = list(map(with_plan, split.training[: max(plan.demos.bootstrapped, plan.demos.labeled)]))
    prompt_tokens = Question(prompt_for(program, split.longest)).tokens
    is_shared = name == "bootstrap" and not plan.demos.searches
    return StageEstimate(name, to_candidate + len(split.held_out), to_teacher, prompt_tokens, is_shared)


def preamble_of(program: dspy.Module) -> str:
    return Question(prompt_for(program, GOLD_EXAMPLES[0])).preamble


def teacher_cost(teacher: Client, runs: Sequence[Run], words: float | None, experiment: Experiment) -> Cost:
    """From its own row. Without one, from its price and a correct answer's length, so without any thinking."""
    own = [run for run in runs if run.provider == TEACHER and run.model == teacher.candidate.model]
    return sentence_cost(own[0], words) if own else _listed_cost(teacher.price(), words, experiment)


def _listed_cost(price: Price | None, words: float | None, experiment: Experiment) -> Cost:
    example = max(GOLD_EXAMPLES, key=lambda example: len(example.tokens))
    prompt = Question(prompt_for(experiment.program(SyntaxAnalysis.instructions), example))
    answer = estimate_tokens(f"{example.verbalunits}{example.tokengraph}")
    result = score_stored_reply(example, Reply(prompt_tokens=prompt.tokens, output_tokens=answer), experiment.metric)
    return Cost(cost_of([result], price, words).dollars)


def candidate_cost(
    client: Client, stage: str, runs: Sequence[Run], split: Split, experiment: Experiment
) -> tuple[Cost, int]:
    """Of one request, and how many go at once. Time is known only from an earlier run of this model."""
    words = fmean(settled_words(example)[1] for example in split.held_out)
    own = [run for run in runs if run.model == client.candidate.model]
    if not own:
        return _listed_cost(client.price(), words, experiment), 1
    run = next((run for run in own if run.stage == stage), own[0])
    return sentence_cost(run, words), min(run.at_once, MINIBATCH) if stage == "gepa" else run.at_once


def lessons_cost(teacher: Client, estimate: StageEstimate, runs: Sequence[Run], experiment: Experiment) -> Cost:
    """Of one request. A proposal reads the instructions and a minibatch's answers, and writes the former again."""
    if estimate.teacher_is_shared:
        return Cost(teacher_cost(teacher, runs, REAL_SENTENCE_WORDS, experiment).dollars)
    price = teacher.price()
    return Cost(price.of(2 * estimate.prompt_tokens, estimate.prompt_tokens) if price else None)
