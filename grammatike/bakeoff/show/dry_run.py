"""What a command would ask, in words."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from grammatike.bakeoff.models.connect import connect_candidate, connect_teacher
from grammatike.bakeoff.models.providers.hosted import HostedRoute
from grammatike.bakeoff.models.route import Route
from grammatike.bakeoff.plan import Plan
from grammatike.bakeoff.running.estimates import StageEstimate, estimate_stage
from grammatike.bakeoff.split import Split
from grammatike.inputs import InputError


def describe_plan(plan: Plan, split: Split, pins: Path) -> Iterator[str]:
    estimates = {name: estimate_stage(name, plan, split) for name in plan.stages}
    for candidate in plan.candidates:
        yield f"\n{candidate.label}: {candidate.model}"
        try:
            connect = partial(connect_candidate, candidate, plan.requests, split.answer_tokens, pins)
            yield from _listing(connect(needs_key=False).route)
            connect()
        except InputError as missing:
            yield f"  MISSING: {missing}"
        for name, estimate in estimates.items():
            yield (
                f"  {name:<10} at most {estimate.candidate_requests} requests to the candidate and "
                f"{estimate.teacher_requests} to the teacher; {_prompt(estimate)}{' at first' * (name == 'gepa')}"
            )
    if plan.needs_teacher:
        try:
            teacher = connect_teacher(plan.requests, pins)
            yield f"\nteacher: {teacher.candidate.model}, at {teacher.address}"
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
    yield "No model was asked and nothing was written."


def _listing(route: Route) -> Iterator[str]:
    if not isinstance(route, HostedRoute):
        return
    route.prepare()
    live = list(route.offers or ())
    # The router seldom sends a request to Featherless unless it is named.
    if route.offers is not None and (
        route.provider not in live if route.provider else live in ([], ["featherless-ai"])
    ):
        yield f"  WARNING: the router may not serve it as asked. {route.ways_out()}"
    elif live:
        yield f"  live providers: {', '.join(live)}" + (f"; pinned to {route.provider}" if route.provider else "")


def _prompt(estimate: StageEstimate) -> str:
    return f"a prompt of about {round(estimate.prompt_tokens, -2)} tokens"
