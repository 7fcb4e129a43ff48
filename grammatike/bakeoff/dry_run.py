"""What a command would ask, without asking."""

from collections.abc import Iterator, Mapping, Sequence

from ..inputs import InputError
from .budgets import DemoBudget, GepaBudget
from .held_out import HeldOut
from .providers.connect import RequestOptions, connect_candidate, connect_teacher
from .providers.route import estimate_tokens
from .roster import Candidate
from .scoring import fresh_program, prompt_for


def describe_plan(
    candidates: Sequence[Candidate],
    budgets: Mapping[str, GepaBudget | DemoBudget | None],
    score_teacher: bool,
    held_out: HeldOut,
    options: RequestOptions,
) -> Iterator[str]:
    """`budgets` has an entry for each stage asked for."""
    scored = len(held_out.examples)
    prompts = {stage: _prompt_size(held_out, budget) for stage, budget in budgets.items()}
    candidate_total, teacher_total, shared = 0, scored if score_teacher else 0, 0
    for candidate in candidates:
        yield f"\n{candidate.label}: {candidate.model}"
        try:
            connect_candidate(candidate, options, held_out.answer_tokens)
        except InputError as missing:
            yield f"  MISSING: {missing}"
        for stage, budget in budgets.items():
            to_candidate, to_teacher = budget.most_requests(len(held_out.training)) if budget else (0, 0)
            requests = f"at most {to_candidate + scored} requests to the candidate and {to_teacher} to the teacher"
            yield f"  {stage:<10} {requests}; {prompts[stage]}"
            candidate_total += to_candidate + scored
            if isinstance(budget, DemoBudget) and budget.optimizer != "miprov2":
                shared = to_teacher
            else:
                teacher_total += to_teacher
    if score_teacher or any(budgets.values()):
        try:
            yield f"\nteacher: {connect_teacher(options).candidate.model}"
        except InputError as missing:
            yield f"\nteacher\n  MISSING: {missing}"
    if score_teacher:
        yield f"  {'baseline':<10} at most {scored} requests; {_prompt_size(held_out, None)}"
    teacher_total += shared
    yield f"\nAt most {candidate_total} requests to candidates and {teacher_total} to the teacher, before retries."
    if shared:
        yield "The teacher's solutions are bought once, for all candidates."
    yield "Nothing was asked and nothing was written."


def _prompt_size(held_out: HeldOut, budget: GepaBudget | DemoBudget | None) -> str:
    program = fresh_program()
    if isinstance(budget, DemoBudget):
        program.predict.demos = held_out.training[: max(budget.bootstrapped, budget.labeled)]
    tokens = round(estimate_tokens(prompt_for(program, held_out.longest)), -2)
    return f"a prompt of about {tokens} tokens" + (" at first" if isinstance(budget, GepaBudget) else "")
