"""One run of the script: its models, its results file, and what has and has not finished."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any

from ..inputs import InputError
from .console import Console
from .digest import digest
from .held_out import HeldOut
from .journal import Journal
from .model import Model, StageFailed
from .providers.connect import RequestOptions, connect_candidate
from .providers.route import estimate_tokens
from .publishing import merge_kept_stages
from .records import RunRecord
from .results_file import Key
from .roster import TEACHER, Candidate
from .scoring import fresh_program, prompt_for
from .stage_run import StageRun, make_record
from .store import Store
from .summary import stage_summary


class Invocation:
    def __init__(
        self, store: Store, held_out: HeldOut, options: RequestOptions, teacher: Model | None, command: object
    ) -> None:
        """`command` tells this invocation from others: repeated after a kill, it takes up where it stopped."""
        self.store, self.held_out, self.teacher = store, held_out, teacher
        self.unscored: list[Key] = []
        self._recorded = store.results()  # as it was at the start: it may be half-edited later
        self._options, self._command = options, digest(command)
        self._prompt_tokens = estimate_tokens(prompt_for(fresh_program(), held_out.longest))
        self._models: dict[Candidate, Model] = {}
        self._baselines: dict[Candidate, float] = {}
        self._finished: list[Key] = []

    def run_stage(
        self, candidate: Candidate, name: str, stage: Callable[[Any, StageRun], Any], console: Console
    ) -> None:
        """Run one stage and merge its row, with scores or with an error."""
        console.say(f"\n{candidate.label}, {name}: {candidate.model}")
        key = candidate.label, candidate.provider, name
        teacher = None if name == "baseline" else self.teacher
        journal: Journal | None = None
        try:
            model = self._model(candidate)
            for participant in filter(None, (model, teacher)):
                participant.prepare(self._prompt_tokens)
        except (InputError, StageFailed) as failure:
            facts: dict[str, Any] = {"error": str(failure)}
        else:
            journal = self.store.journal(key, self._command)
            run = StageRun(model, teacher, journal, self.store.teacher_solutions, self.held_out.training, console)
            facts = run.complete(stage, self.held_out)
        record = make_record(candidate, name, self.held_out, facts)
        self.store.keep(record)
        if record.error or journal is None:
            self.unscored.append(key)
        else:
            journal.mark_finished(self._command)
            self._finished.append(key)
            if name == "baseline":
                self._baselines[candidate] = round(record.mean(), 4)
        console.say(*stage_summary(record))
        if merge_kept_stages(self.store, console):
            self._say_what_was_saved(record, key, console)

    def _model(self, candidate: Candidate) -> Model:
        if candidate.provider == TEACHER and self.teacher:
            return self.teacher
        if candidate not in self._models:
            self._models[candidate] = connect_candidate(candidate, self._options, self.held_out.answer_tokens)
        return self._models[candidate]

    def _say_what_was_saved(self, record: RunRecord, key: Key, console: Console) -> None:
        if record.program:
            console.say(f"  saved {self.store.program_path(record)}")
        elif record.error and (row := self._recorded.find(key)) and row.has_scores:
            console.say("  The scores recorded earlier for this row are kept.")

    def baseline_of(self, candidate: Candidate) -> float | None:
        """This run's baseline, or else the recorded one of the same label, provider and model."""
        if candidate in self._baselines:
            return self._baselines[candidate]
        row = self._recorded.find((candidate.label, candidate.provider, "baseline"))
        return row.mean if row and row["model"] == candidate.model else None

    def finish(self, console: Console) -> None:
        """Forget the finished stages' answers, so that repeating them measures afresh."""
        for key in self._finished:
            self.store.drop_journal(key)
        if self.unscored and self._finished:
            console.say(
                "\nThe same command would pay for the finished stages again. To run only the rest, narrow it to:"
            )
            stages_left = defaultdict(list)
            for label, provider, stage in self.unscored:
                stages_left[label, provider].append(stage)
            for (label, provider), stages in stages_left.items():
                console.say("  --only-teacher" if provider == TEACHER else f"  {label}: --stages {' '.join(stages)}")


def in_jobs(
    work: Callable[[Candidate, Console], None], candidates: Sequence[Candidate], jobs: int, console: Console
) -> None:
    """Work through the candidates, `jobs` at a time, keeping each one's output together."""
    if jobs == 1 or len(candidates) <= 1:
        for candidate in candidates:
            work(candidate, console)
        return

    def work_quietly(candidate: Candidate) -> None:
        with console.held_back() as own_console:
            work(candidate, own_console)

    console.say(f"Running {len(candidates)} candidates, {jobs} at a time. Each one's output appears when it is done.")
    pool = ThreadPoolExecutor(jobs)
    try:
        for job in as_completed([pool.submit(work_quietly, candidate) for candidate in candidates]):
            job.result()
    except OSError:  # not a `with` block, which would make Ctrl-C wait for replies too
        pool.shutdown(cancel_futures=True)
        raise
