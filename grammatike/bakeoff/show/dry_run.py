"""What a command would ask, in words."""

from collections.abc import Iterator

from grammatike.bakeoff.models.connect import connect_candidate, connect_teacher
from grammatike.bakeoff.plan import Plan
from grammatike.bakeoff.running.estimates import StageEstimate, estimate_stage
from grammatike.bakeoff.split import Split
from grammatike.inputs import InputError


def describe_plan(plan: Plan, split: Split) -> Iterator[str]:
    estimates = {name: estimate_stage(name, plan, split) for name in plan.stages}
    for candidate in plan.candidates:
        yield f"\n{candidate.label}: {candidate.model}"
        try:
            connect_candidate(candidate, plan.requests, split.answer_tokens)
        except InputError as missing:
            yield f"  MISSING: {missing}"
        for name, estimate in estimates.items():
            yield (
                f"  {name:<10} at most {estimate.candidate_requests} requests to the candidate and "
                f"{estimate.teacher_requests} to the teacher; {_prompt(estimate)}{' at first' * (name == 'gepa')}"
            )
    if plan.needs_teacher:
        try:
            yield f"\nteacher: {connect_teacher(plan.requests).candidate.model}"
        except InputError as missing:
            yield f"\nteacher\n  MISSING: {missing}"
    count = len(plan.candidates)
    to_candidates = count * sum(estimate.candidate_requests for estimate in estimates.values())
    to_teacher = sum(each.teacher_requests * (1 if each.teacher_is_shared else count) for each in estimates.values())
    if plan.score_teacher:
        own = estimate_stage("baseline", plan, split)
        to_teacher += own.candidate_requests
        yield f"  {'baseline':<10} at most {own.candidate_requests} requests; {_prompt(own)}"
    yield f"\nAt most {to_candidates} requests to candidates and {to_teacher} to the teacher, before retries."
    if any(estimate.teacher_is_shared and estimate.teacher_requests for estimate in estimates.values()):
        yield "The teacher's solutions are requested once, for all candidates."
    yield "Nothing was asked and nothing was written."


def _prompt(estimate: StageEstimate) -> str:
    return f"a prompt of about {round(estimate.prompt_tokens, -2)} tokens"
