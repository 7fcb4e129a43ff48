"""Taking a candidate through a stage: from the free checks, by way of a program and its scores, to a run."""

import json
import logging
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path

import dspy

from grammatike import InputError

from ..digest import digest
from ..experiment import Metric
from ..models import (
    TEACHING,
    AnswererChanged,
    Client,
    Engine,
    GaveUp,
    Question,
    ReplyStore,
    ShowProgress,
    StageFailed,
    connect_candidate,
    connect_teacher,
    redact,
    stage_purpose,
    without_login,
)
from ..plan import Plan
from ..results import ExampleResult, Fingerprint, Key, ResultsFolder, Run, RunSummary, scorer_version
from ..roster import Candidate
from ..split import Split, is_treebank, sentence_digest
from .dspy_internals import let_optimizers_run_side_by_side
from .scoring import ask_about_each, prompt_for, score_example

_ONE_ANSWERER = "Replies of two answerers are never mixed, so use a server that keeps to one."


@dataclass
class Stage:
    """What a stage function works with: the models, the budgets and the training sentences. Never the held-out ones."""

    run: Run
    plan: Plan
    training: list[dspy.Example]
    trains_on_own_gold: bool
    prompt_tokens: int  # of the longest starting prompt
    progress: ShowProgress
    candidate: Engine = field(init=False)
    adviser: Engine = field(init=False)  # the teacher as a writer of instructions, for this stage alone
    solver: Engine = field(init=False)  # the teacher as a solver of training sentences, for every candidate
    _teacher_by_role: dict[str, Engine] = field(default_factory=dict)
    _is_open: bool = False

    @property
    def name(self) -> str:
        return self.run.stage

    def open(self, client: Client, teacher: Client | None, replies: ReplyStore, purpose: str) -> None:
        self.candidate = Engine(client, replies, purpose)
        self.candidate.is_optimizing = True
        self._is_open = True
        if teacher:
            self.adviser = Engine(teacher, replies, purpose)
            self.adviser.is_optimizing = True
            self.adviser.stopwatch = self.candidate.stopwatch
            self.solver = Engine(teacher, replies, TEACHING)
            self._teacher_by_role = {"advice": self.adviser, "solutions": self.solver}
            self.run.teacher_model = teacher.candidate.model
            self.run.teacher_address = teacher.address

    def score(self, program: dspy.Module, held_out: Sequence[dspy.Example], metric: Metric) -> None:
        """Every sentence or none: the mean of those that got through is no true score."""
        engine = self.candidate
        engine.is_optimizing = False
        with self.progress("scoring", len(held_out)) as engine.watcher:
            outcomes = ask_about_each(held_out, partial(score_example, program, metric, engine), engine)
        for example, it in zip(held_out, outcomes, strict=True):
            if isinstance(it, GaveUp) or (isinstance(it, StageFailed) and str(it) != str(engine.failure)):
                self.run.unanswered[example.slug] = str(it)
        if engine.failure:
            raise engine.failure
        self.run.examples = [it for it in outcomes if isinstance(it, ExampleResult)]
        if self.name != "baseline":
            self.run.program = _saved(program)
            self.run.instructions = program.predict.signature.instructions
            self.run.trained_on = list(map(sentence_digest, self.training))

    def close(self) -> None:
        """Wait for the answers that are on their way, and record who gave them and what they cost."""
        run = self.run
        if self._is_open:
            self.candidate.close()
            run.elapsed_s = self.candidate.stopwatch.elapsed
            run.usage = self.candidate.usage()
            run.serving = self.candidate.serving()
            run.settings = self.candidate.client.settings
            run.address = self.candidate.client.address
            run.concurrency = self.candidate.client.concurrency
        for role, teacher in self._teacher_by_role.items():
            teacher.close()
            if teacher.asked:
                run.teacher_serving = teacher.serving()
                run.teacher_usage[role] = teacher.usage(count_reused=teacher is self.adviser)
        run.finished_at = datetime.now(UTC)


class Runner:
    """One command's stages: its clients, and the runs that it has made."""

    def __init__(self, plan: Plan, split: Split, folder: ResultsFolder) -> None:
        """Raises InputError if the teacher or the results file is unusable. Sends nothing."""
        self.plan = plan
        self.split = split
        self.folder = folder
        self.runs: list[RunSummary] = []
        self.teacher = teacher_for(plan, folder) if plan.needs_teacher else None
        self.results_at_start = folder.check(split, plan.candidates)  # later, the file may be half-edited
        folder.prove_writable()
        with folder.locked():
            self._gold = folder.keep_gold(split.held_out)
        let_optimizers_run_side_by_side()
        starting_program = folder.experiment.program(plan.instructions.text)
        self._prompt_tokens = Question(prompt_for(starting_program, split.longest)).tokens
        self._clients = {self.teacher.candidate: self.teacher} if self.teacher else {}

    def run(self, candidate: Candidate, name: str, measure: Callable[[Stage], None], progress: ShowProgress) -> Run:
        """A failure becomes the run's error. Either way, the run is kept for merging."""
        run, change = self._attempt(candidate, name, measure, progress)
        if change:  # the new answerer's replies are kept, and will serve
            run, _ = self._attempt(candidate, name, measure, progress)
            run.began_again_because = str(change)
        self.folder.add_run(run)  # `merge_new_runs` takes it from there into the CSV
        if not run.error:
            self.folder.replies.note_finished_stage(self._purpose(run), command_of(self.plan))
        self.runs.append(run.summary())
        return run

    def _attempt(
        self, candidate: Candidate, name: str, measure: Callable[[Stage], None], progress: ShowProgress
    ) -> tuple[Run, AnswererChanged | None]:
        run = self._new_run(candidate, name)
        path = self.split.training_path
        stage = Stage(
            run=run,
            plan=self.plan,
            training=self.split.training,
            trains_on_own_gold=bool(path and not is_treebank(path)),
            prompt_tokens=self._prompt_tokens,
            progress=progress,
        )
        change = None
        try:
            self._connect(stage, candidate)
            measure(stage)
        except AnswererChanged as failure:
            run.error = f"{failure} {_ONE_ANSWERER}"
            change = failure
        except (InputError, StageFailed) as failure:
            run.error = str(failure)
        except Exception as error:  # the candidates still to come are worth running
            logging.getLogger(__name__).exception("The stage crashed")
            run.error = redact(f"unexpected {type(error).__name__}: {error}. Run it with --verbose to see where.")
        stage.close()
        return run, change

    def _new_run(self, candidate: Candidate, name: str) -> Run:
        instructions = self.plan.instructions
        scorer = scorer_version(self.folder.experiment.metric)
        paths = {
            "--held-out": self.split.source.path,
            "--instructions": instructions.path,
            "--training": self.split.training_path,
        }
        return Run(
            **{column: getattr(candidate, column) for column in ("label", "provider", "model", "family", "tier")},
            stage=name,
            entry=candidate.entry,
            flags={flag: without_login(redact(value)) for flag, value in self.plan.requests.flags.items()},
            files={flag: self.folder.places_of(path) for flag, path in paths.items() if path},
            fingerprint=Fingerprint(held_out=self._gold, instructions=instructions.digest, scorer=scorer),
            libraries={library: version(library) for library in ("dspy", "gepa", "optuna", "pydantic")},
            instructions_file=instructions.file,
            starting_instructions=instructions.text,
            held_out_name=self.split.name,
            held_out_id=self.split.id,
            training_name=None if name == "baseline" else self.split.training_name,
        )

    def _connect(self, stage: Stage, candidate: Candidate) -> None:
        """Check keys, servers and models, as far as that is free, and open the stage."""
        replies = self.folder.replies
        if candidate not in self._clients:
            self._clients[candidate] = connect_candidate(
                candidate, self.plan.requests, self.split.answer_tokens, replies
            )
        client = self._clients[candidate]
        teacher = self.teacher if self.plan.asks_teacher(stage.name) else None
        for participant in filter(None, (client, teacher)):
            participant.prepare(self._prompt_tokens)
        replies.begin_stage(self._purpose(stage.run), command_of(self.plan), client.answerer)
        stage.open(client, teacher, replies, self._purpose(stage.run))

    def _purpose(self, run: RunSummary) -> str:
        return purpose_of(run.key, self.split, self.folder)

    def baseline_of(self, candidate: Candidate) -> float | None:
        """This command's baseline, or else the recorded one of the same label, provider and model."""
        key = Key(candidate.label, candidate.provider, "baseline")
        for run in self.runs:
            if run.key == key and not run.error:
                return round(run.mean, 4)
        row = self.results_at_start.find(key)
        return row.mean if row and row["model"] == candidate.model else None

    def finish(self) -> None:
        """From now on, repeating a finished stage measures afresh."""
        for run in self.runs:
            if not run.error:
                self.folder.replies.end_stage(self._purpose(run))


def teacher_for(plan: Plan, folder: ResultsFolder) -> Client:
    teacher = connect_teacher(plan.requests, folder.replies)
    if file := plan.instructions.file:  # or its row would replace the stock mark
        teacher.candidate = replace(teacher.candidate, label=f"{teacher.candidate.label[:40]}+{Path(file).stem[:20]}")
    return teacher


def purpose_of(key: Key, split: Split, folder: ResultsFolder) -> str:
    return stage_purpose(folder.record_path(key).stem, split.id)


def command_of(plan: Plan) -> str:
    """Repeated after a kill, the same command takes up where it stopped."""
    return digest(repr(plan))


def _saved(program: dspy.Module) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        program.save(path := Path(folder, "program.json"))
        state = json.loads(path.read_bytes())
    # Otherwise DSPy, loading it for a model that it knows to reason, would drop the plan and ask for low effort.
    state["predict"]["config"] = {"reasoning_effort": None}
    return state
