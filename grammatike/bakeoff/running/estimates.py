"""What a stage could ask, worked out without asking."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import dspy

from grammatike import GOLD_EXAMPLES, SyntaxAnalysis, tokenize
from grammatike.scheme import settled_words

from ..decision import REAL_SENTENCE_WORDS, Cost, cost_of, sentence_cost
from ..experiment import Experiment
from ..models import TEACHER_MAX_TOKENS, Client, Price, Question, Reply, TokenCounts, estimate_tokens
from ..plan import MINIBATCH, Plan
from ..results import Run, score_stored_reply
from ..roster import TEACHER
from ..split import Split
from .demos import with_plan
from .scoring import prompt_for

_THINKING_FOR_EACH_TOKEN = 2  # of an answer: a guess, until the model has a run
_PROMPT_MAY_BE_MORE = 1.5  # than our estimate of its tokens


class StageEstimate(NamedTuple):
    name: str
    candidate_requests: int
    teacher_requests: int
    longest: Question
    rewrites_the_prompt: bool
    teacher_is_shared: bool  # its answers serve every candidate


def estimate_stage(name: str, plan: Plan, split: Split, experiment: Experiment) -> StageEstimate:
    """The most requests that it could make, before retries. Of a stage of the user's own, only its scoring."""
    program = experiment.program(plan.instructions.text)
    to_candidate = to_teacher = 0
    if name == "gepa":
        to_candidate, to_teacher = plan.gepa.most_requests(len(split.training))
    elif name == "bootstrap":
        to_candidate, to_teacher = plan.demos.most_requests(len(split.training))
        program.predict.demos = list(map(with_plan, split.training[: max(plan.demos.bootstrapped, plan.demos.labeled)]))
    return StageEstimate(
        name=name,
        candidate_requests=to_candidate + len(split.held_out),
        teacher_requests=to_teacher,
        longest=Question(prompt_for(program, split.longest)),
        rewrites_the_prompt=to_candidate > 0,
        teacher_is_shared=name == "bootstrap" and not plan.demos.searches,
    )


def preamble_of(program: dspy.Module) -> str:
    return Question(prompt_for(program, GOLD_EXAMPLES[0])).preamble


class Estimate(NamedTuple):
    """Of one request."""

    likely: Cost
    most_dollars: float | None = None  # with nothing cached, and a reply that runs to its limit
    at_once: int = 1


def ceiling(client: Client, price: Price | None, question: Question, longer_by: int = 0) -> float | None:
    limit = client.route.output_limit(question)
    if not (price and limit):
        return None
    prompt = question.tokens * _PROMPT_MAY_BE_MORE + longer_by
    return price.of(TokenCounts(prompt, limit, cache_write=prompt))


def question_about(program: dspy.Module, passage: str) -> Question:
    example = dspy.Example(passage=passage, tokens=tokenize(passage)).with_inputs("passage", "tokens")
    return Question(prompt_for(program, example))


def teacher_estimate(
    teacher: Client, runs: Sequence[Run], words: float | None, longest: Question, experiment: Experiment
) -> Estimate:
    """From its own row, or else from its price."""
    own = [run for run in runs if run.provider == TEACHER and run.model == teacher.candidate.model]
    likely = sentence_cost(own[0], words) if own else _listed_cost(teacher, words, experiment)
    return Estimate(likely, ceiling(teacher, teacher.price(), longest), teacher.concurrency)


def _listed_cost(client: Client, words: float | None, experiment: Experiment) -> Cost:
    example = max(GOLD_EXAMPLES, key=lambda example: len(example.tokens))
    prompt = Question(prompt_for(experiment.program(SyntaxAnalysis.instructions), example))
    answer = estimate_tokens(f"{example.verbalunits}{example.tokengraph}")
    reply = Reply(
        prompt_tokens=prompt.tokens,
        output_tokens=answer if client.candidate.thinks is False else answer * (1 + _THINKING_FOR_EACH_TOKEN),
        cache_read_tokens=Question(prompt.messages[:-1]).tokens if client.candidate.provider == TEACHER else 0,
    )
    result = score_stored_reply(example, reply, experiment.metric)
    return Cost(cost_of([result], client.price(), words).dollars)


def candidate_estimate(
    client: Client, stage: StageEstimate, runs: Sequence[Run], split: Split, experiment: Experiment
) -> Estimate:
    """Time is known only from an earlier run of this model."""
    words = fmean(settled_words(example)[1] for example in split.held_out)
    most = ceiling(client, client.price(), stage.longest, TEACHER_MAX_TOKENS if stage.rewrites_the_prompt else 0)
    own = [run for run in runs if run.model == client.candidate.model]
    if not own:
        return Estimate(_listed_cost(client, words, experiment), most)
    run = next((run for run in own if run.stage == stage.name), own[0])
    return Estimate(
        sentence_cost(run, words), most, min(run.at_once, MINIBATCH) if stage.name == "gepa" else run.at_once
    )


def lessons_estimate(teacher: Client, stage: StageEstimate, runs: Sequence[Run], experiment: Experiment) -> Estimate:
    """A proposal reads the instructions and a minibatch's answers, and writes the former again, after thinking."""
    if not stage.rewrites_the_prompt:
        estimate = teacher_estimate(teacher, runs, REAL_SENTENCE_WORDS, stage.longest, experiment)
        return Estimate(Cost(estimate.likely.dollars), estimate.most_dollars)
    price = teacher.price()
    likely = price.of(TokenCounts(2 * stage.longest.tokens, 2 * stage.longest.tokens)) if price else None
    return Estimate(Cost(likely), ceiling(teacher, price, stage.longest, (1 + MINIBATCH) * TEACHER_MAX_TOKENS))
