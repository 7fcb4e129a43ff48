"""What a stage could ask, worked out without asking."""

from dataclasses import dataclass

from grammatike.bakeoff.models.route import Question
from grammatike.bakeoff.plan import Plan
from grammatike.bakeoff.split import Split

from .scoring import fresh_program, prompt_for


@dataclass(frozen=True)
class StageEstimate:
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
        program.predict.demos = split.training[: max(plan.demos.bootstrapped, plan.demos.labeled)]
    prompt_tokens = Question(prompt_for(program, split.longest)).tokens
    is_shared = name == "bootstrap" and not plan.demos.searches
    return StageEstimate(to_candidate + len(split.held_out), to_teacher, prompt_tokens, is_shared)
