"""--dry-run: what a command would ask, less what is kept."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import replace
from dataclasses import dataclass
from statistics import fmean

import dspy

from grammatike import InputError

from ..decision import Cost, sentence_cost
from ..models import TEACHING, Answerer, Client, HostedRoute, connect_candidate
from ..plan import Plan, RequestOptions
from ..results import Key, ResultsFolder
from ..roster import Candidate
from ..running import (
    Estimate,
    RecordedRow,
    StageEstimate,
    candidate_estimate,
    ceiling,
    command_of,
    estimate_stage,
    lessons_estimate,
    preamble_of,
    purpose_of,
    question_about,
    teacher_estimate,
    teacher_for,
)
from ..show import cost_words
from ..split import Split
from .workspace import Workspace

NOTHING_DONE = "No model was asked and no result was written."


def describe_stages(workspace: Workspace, plan: Plan, split: Split) -> Iterator[str]:
    return _StagesDescription(workspace.folder, plan, split).lines()


@dataclass
class _StagesDescription:
    folder: ResultsFolder
    plan: Plan
    split: Split

    def __post_init__(self) -> None:
        self._table = self.folder.check(self.split, self.plan.candidates)
        self._runs = self.folder.scored_runs()
        self._experiment = self.folder.experiment
        self._preamble = preamble_of(self._experiment.program(self.plan.instructions.text))
        self._to_candidates = 0
        self._to_teacher = 0

    def lines(self) -> Iterator[str]:
        teacher, about_the_teacher = _teacher(self.plan, self.folder) if self.plan.needs_teacher else (None, "")
        estimates = [self._estimate(name, teacher) for name in self.plan.stages]
        for candidate in self.plan.candidates:
            yield from self._candidate(candidate, estimates, teacher)
        shared = sum(estimate.teacher_requests for estimate in estimates if estimate.teacher_is_shared)
        self._to_teacher += shared
        if about_the_teacher:
            yield f"\n{about_the_teacher}"
        if self.plan.score_teacher:
            yield from self._teachers_row(teacher)
        to_teacher = f" and {self._to_teacher} to the teacher" if self._to_teacher else ""
        yield f"\nAt most {self._to_candidates} requests to candidates{to_teacher}, before retries."
        if shared:
            yield "The teacher's solutions are requested once, for all candidates."
        yield NOTHING_DONE

    def _estimate(self, name: str, teacher: Client | None) -> StageEstimate:
        estimate = estimate_stage(name, self.plan, self.split, self._experiment)
        if not (teacher and estimate.teacher_is_shared):
            return estimate
        solved = set(self.folder.replies.kept_passages(TEACHING, _unprepared(teacher), self._preamble))
        unsolved = sum(example.passage not in solved for example in self.split.training)
        return estimate._replace(teacher_requests=min(unsolved, estimate.teacher_requests))

    def _candidate(self, candidate: Candidate, estimates: list[StageEstimate], teacher: Client | None) -> Iterator[str]:
        yield f"\n{candidate.label}: {candidate.model}"
        client = None
        try:
            client = self._connect(candidate, needs_key=False)
            if isinstance(client.route, HostedRoute):
                yield from _listing(client.route)
            self._connect(candidate, needs_key=True)
        except InputError as missing:
            yield f"  MISSING: {missing}"
        for estimate in estimates:
            key = Key(candidate.label, candidate.provider, estimate.name)
            requests = estimate.candidate_requests - (self._kept(key, client) if client else 0)
            self._to_candidates += requests
            self._to_teacher += 0 if estimate.teacher_is_shared else estimate.teacher_requests
            to_teacher = f" and {estimate.teacher_requests} to the teacher" if estimate.teacher_requests else ""
            most = f"at most {requests} requests to the candidate{to_teacher}"
            yield f"  {estimate.name:<10} {most}; {_prompt(estimate)}"
            details = [*self._standing_row(key, estimate.candidate_requests - requests)]
            if client:
                each = candidate_estimate(client, estimate, self._runs, self.split, self._experiment)
                details += _part("the candidate's part: ", each, requests)
            if teacher:
                each = lessons_estimate(teacher, estimate, self._runs, self._experiment)
                details += _part("the teacher's part: ", each, estimate.teacher_requests)
            yield from (f"{'':<13}{detail}" for detail in details)

    def _teachers_row(self, teacher: Client | None) -> Iterator[str]:
        estimate = estimate_stage("baseline", self.plan, self.split, self._experiment)
        requests = estimate.candidate_requests
        details = []
        if teacher:
            key = Key(teacher.candidate.label, teacher.candidate.provider, "baseline")
            requests -= self._kept(key, teacher)
            each = teacher_estimate(teacher, self._runs, None, estimate.longest, self._experiment)
            details = [*self._standing_row(key, estimate.candidate_requests - requests), *_part("", each, requests)]
        self._to_teacher += requests
        yield f"  {'baseline':<10} at most {requests} requests; {_prompt(estimate)}"
        yield from (f"{'':<13}{detail}" for detail in details)

    def _connect(self, candidate: Candidate, needs_key: bool) -> Client:
        options = replace(self.plan.requests, needs_key=needs_key)
        return connect_candidate(candidate, options, self.split.answer_tokens, self.folder.replies)

    def _kept(self, key: Key, client: Client) -> int:
        """Of an unfinished stage."""
        purpose = purpose_of(key, self.split, self.folder)
        if not self.folder.replies.resumes_stage(purpose, command_of(self.plan)):
            return 0
        preamble = self._preamble if key.stage == "baseline" else None
        most = estimate_stage(key.stage, self.plan, self.split, self._experiment).candidate_requests
        return min(most, len(self.folder.replies.kept_passages(purpose, _unprepared(client), preamble)))

    def _standing_row(self, key: Key, kept: int) -> Iterator[str]:
        if (row := self._table.find(key)) and row.has_scores:
            yield f"it already has a mean of {row['mean']}, which this would replace"
        if kept:
            yield f"{kept} replies are kept from an unfinished run, and serve if the same model answers"


def describe_row(row: RecordedRow, purpose: str, passages: Sequence[str], options: RequestOptions) -> str:
    run = row.run
    kept = row.folder.replies.kept_passages(purpose + run.era, run.answerer, preamble_of(row.program()))
    new = set(passages) - set(kept)
    longest = question_about(row.program(), max(passages, key=len))
    most = None
    with suppress(InputError):  # a missing setting leaves the ceiling unknown
        client = row.client(replace(options, needs_key=False), longest.sentence_tokens)
        most = ceiling(client, run.serving.price, longest)
    each = Estimate(sentence_cost(run, _mean_words(passages)), most, run.at_once)
    return "; ".join([f"{run.key}: {_requests(new, passages)}", *_part("", each, len(new))])


def describe_teacher(
    workspace: Workspace, plan: Plan, purpose: str, program: dspy.Module, passages: Sequence[str]
) -> Iterator[str]:
    folder = workspace.folder
    teacher, line = _teacher(plan, folder)
    yield line
    if teacher:
        new = set(passages) - set(folder.replies.kept_passages(purpose, _unprepared(teacher), preamble_of(program)))
        longest = question_about(program, max(passages, key=len))
        each = teacher_estimate(teacher, folder.scored_runs(), _mean_words(passages), longest, folder.experiment)
        yield "; ".join([f"  {_requests(new, passages)}", *_part("", each, len(new))])


def _teacher(plan: Plan, folder: ResultsFolder) -> tuple[Client | None, str]:
    try:
        teacher = teacher_for(plan, folder)
    except InputError as missing:
        return None, f"teacher\n  MISSING: {missing}"
    return teacher, f"teacher: {teacher.candidate.model}, at {teacher.address}"


def _unprepared(client: Client) -> Answerer:
    return Answerer(model=client.candidate.model, address=client.address)


def _mean_words(passages: Sequence[str]) -> float:
    return fmean(len(passage.split()) for passage in passages)


def _requests(new: set[str], passages: Sequence[str]) -> str:
    kept = len(set(passages)) - len(new)
    return f"at most {len(new)} requests" + (f", since {kept} replies are kept" if kept else "")


def _part(whose: str, each: Estimate, requests: int) -> list[str]:
    figures = []
    if likely := cost_words(each.likely.times(requests), each.at_once):
        figures.append(f"likely {likely}")
    if most := cost_words(Cost(each.most_dollars).times(requests)):
        figures.append(f"at most {most} if every reply ran to its limit")
    return [whose + ", and ".join(figures)] if figures else []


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
    at_first = " at first" if estimate.name == "gepa" else ""
    return f"a prompt of about {round(estimate.longest.tokens, -2)} tokens{at_first}"
