"""What a command would ask, in words."""

from collections.abc import Iterator
from dataclasses import replace

from grammatike import InputError

from ..models import Client, HostedRoute, connect_candidate, connect_teacher
from ..plan import Plan
from ..results import Cost, RunRecord, Store, sentence_cost
from ..running import RecordedRow, StageEstimate, candidate_cost, estimate_stage, lessons_cost, teacher_cost
from ..split import Split

NOTHING_DONE = "No model was asked and nothing was written."


def describe_plan(plan: Plan, split: Split, store: Store) -> Iterator[str]:
    estimates = {name: estimate_stage(name, plan, split) for name in plan.stages}
    records, keyless = store.read_only_records(), replace(plan.requests, needs_key=False)
    teacher, about_the_teacher = teacher_or_missing(plan, store) if plan.needs_teacher else (None, "")
    for candidate in plan.candidates:
        yield f"\n{candidate.label}: {candidate.model}"
        client = None
        try:
            client = connect_candidate(candidate, keyless, split.answer_tokens, store.pins)
            yield from _listing(client.route) if isinstance(client.route, HostedRoute) else ()
            connect_candidate(candidate, plan.requests, split.answer_tokens, store.pins)
        except InputError as missing:
            yield f"  MISSING: {missing}"
        for name, it in estimates.items():
            most = f"{it.candidate_requests} requests to the candidate and {it.teacher_requests} to the teacher"
            yield f"  {name:<10} at most {most}; {_prompt(it)}{' at first' * (name == 'gepa')}"
            if client and (words := cost_words(*candidate_cost(client, it, records, split))):
                yield f"{'':<13}the candidate's part{words}"
            if teacher and (words := cost_words(lessons_cost(teacher, it, records), 1)):
                yield f"{'':<13}the teacher's part{words}"
    if about_the_teacher:
        yield f"\n{about_the_teacher}"
    count = len(plan.candidates)
    to_candidates = count * sum(estimate.candidate_requests for estimate in estimates.values())
    to_teacher = sum(each.teacher_requests * (1 if each.teacher_is_shared else count) for each in estimates.values())
    if plan.score_teacher:
        own = estimate_stage("baseline", plan, split)
        to_teacher += own.candidate_requests
        cost = cost_words(teacher_cost(teacher, records, None).times(own.candidate_requests), 10) if teacher else ""
        yield f"  {'baseline':<10} at most {own.candidate_requests} requests; {_prompt(own)}{cost}"
    yield f"\nAt most {to_candidates} requests to candidates and {to_teacher} to the teacher, before retries."
    if any(estimate.teacher_is_shared and estimate.teacher_requests for estimate in estimates.values()):
        yield "The teacher's solutions are requested once, for all candidates."
    yield NOTHING_DONE


def describe_rows(rows: list[RecordedRow], count: int, words: float) -> Iterator[str]:
    """The most that so many sentences, of so many words, could cost if no answer had been kept."""
    for _, record in rows:
        cost = cost_words(sentence_cost(record, words).times(count), record.at_once)
        yield f"{record.key}: at most {count} requests{cost}"


def describe_teacher(plan: Plan, store: Store, records: list[RunRecord], count: int, words: float) -> Iterator[str]:
    teacher, line = teacher_or_missing(plan, store)
    yield line
    if teacher:
        cost = cost_words(teacher_cost(teacher, records, words).times(count), teacher.concurrency)
        yield f"  at most {count} requests in all{cost}"


def teacher_or_missing(plan: Plan, store: Store) -> tuple[Client | None, str]:
    try:
        teacher = connect_teacher(plan.requests, store.pins)
    except InputError as missing:
        return None, f"teacher\n  MISSING: {missing}"
    return teacher, f"teacher: {teacher.candidate.model}, at {teacher.address}"


def cost_words(cost: Cost, at_once: int) -> str:
    """Empty if nothing is known."""
    parts = [f"${cost.dollars:,.2f}" if cost.dollars >= 0.01 else "under a cent"] if cost.dollars else []
    if seconds := cost.seconds and cost.seconds / at_once:
        parts.append(f"{seconds / 3600:.1f} hours" if seconds > 5400 else f"{max(1, round(seconds / 60))} min")
    return f"; estimated at {' and '.join(parts)}" if parts else ""


def _listing(route: HostedRoute) -> Iterator[str]:
    route.prepare()
    live = list(route.offers or ())
    # The router seldom sends a request to Featherless unless it is named.
    is_doubtful = route.provider not in live if route.provider else live in ([], ["featherless-ai"])
    if route.offers is not None and is_doubtful:
        yield f"  WARNING: the router may not serve it as asked. {route.ways_out()}"
    elif live:
        yield f"  live providers: {', '.join(live)}" + (f"; pinned to {route.provider}" if route.provider else "")


def _prompt(estimate: StageEstimate) -> str:
    return f"a prompt of about {round(estimate.prompt_tokens, -2)} tokens"
