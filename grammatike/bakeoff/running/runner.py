"""Taking a candidate through a stage: from the free checks, by way of a program and its scores, to the run record."""

import json
import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import dspy

from grammatike import InputError

from ..digest import digest
from ..models import (
    Client,
    Engine,
    GaveUp,
    Journal,
    Question,
    ShowProgress,
    StageFailed,
    connect_candidate,
    connect_teacher,
    redact,
)
from ..plan import Plan
from ..results import ExampleResult, Fingerprint, Key, Metric, RunRecord, Store, scorer_version
from ..roster import Candidate
from ..split import Split, sentence_digest
from .dspy_internals import let_optimizers_run_side_by_side
from .scoring import ask_about_each, fresh_program, prompt_for, score_example


@dataclass
class Stage:
    """What a stage function works with: the models, the budgets and the training sentences. Never the held-out ones."""

    record: RunRecord
    plan: Plan
    training: list[dspy.Example]
    prompt_tokens: int  # of the longest starting prompt
    progress: ShowProgress
    candidate: Engine = field(init=False)
    adviser: Engine = field(init=False)  # the teacher as a writer of instructions, for this stage alone
    solver: Engine = field(init=False)  # the teacher as a solver of training sentences, for every candidate
    _teacher_by_role: dict[str, Engine] = field(default_factory=dict)
    _is_open: bool = False

    def open(self, client: Client, journal: Journal, teacher: Client | None, store: Store) -> None:
        self.candidate, self._is_open = Engine(client, journal, is_optimizing=True), True
        if teacher:
            self.adviser = Engine(teacher, journal, is_optimizing=True)
            self.solver = Engine(teacher, store.teacher_solutions())
            self._teacher_by_role = {"advice": self.adviser, "solutions": self.solver}
            self.record.teacher_model, self.record.teacher_address = teacher.candidate.model, teacher.address

    def score(self, program: dspy.Module, held_out: Sequence[dspy.Example], metric: Metric) -> None:
        """Every sentence or none: the mean of those that got through is no true score."""
        record, engine = self.record, self.candidate
        with self.progress("scoring", len(held_out)) as progress:
            engine.watcher, engine.is_optimizing = progress, False
            outcomes = ask_about_each(held_out, partial(score_example, program, metric, engine), engine)
        for example, it in zip(held_out, outcomes, strict=True):
            if isinstance(it, GaveUp) or (isinstance(it, StageFailed) and str(it) != str(engine.failure)):
                record.unanswered[example.slug] = str(it)
        results = [it for it in outcomes if isinstance(it, ExampleResult)]
        if len(results) < len(held_out):
            raise StageFailed(str(engine.failure))
        record.examples = results
        if record.stage != "baseline":
            record.program, record.instructions = _saved(program), program.predict.signature.instructions
            record.trained_on = list(map(sentence_digest, self.training))

    def close(self) -> None:
        """Wait for the answers that are on their way, and record what was spent."""
        if self._is_open:
            self.candidate.close()
            self.record.elapsed_s = self.candidate.journal.elapsed
        for role, teacher in self._teacher_by_role.items():
            teacher.close()
            if teacher.asked:
                self.record.teacher_serving = teacher.serving()
                self.record.teacher_usage[role] = teacher.usage(count_reused=teacher is self.adviser)
        self.record.finish(self.candidate if self._is_open else None)


class Runner:
    """One run of the script: its clients, and which stages have finished."""

    def __init__(self, plan: Plan, split: Split, store: Store) -> None:
        """Raises InputError if the teacher or the results file is unusable. Sends nothing."""
        self.plan, self.split, self.store = plan, split, store
        self.teacher = connect_teacher(plan.requests, store.pins) if plan.needs_teacher else None
        if self.teacher and (file := plan.instructions.file):  # or its row would replace the stock mark
            teacher = self.teacher.candidate
            self.teacher.candidate = replace(teacher, label=f"{teacher.label[:40]}+{Path(file).stem[:20]}")
        store.open_for(split, plan.candidates)
        with store.locked():
            gold = store.keep_gold(split.held_out)
        self._of_every_record: dict[str, Any] = {
            "fingerprint": Fingerprint(held_out=gold, instructions=plan.instructions.digest, scorer=scorer_version()),
            "libraries": {name: version(name) for name in ("dspy", "gepa", "optuna", "pydantic")},
            "instructions_file": plan.instructions.file,
            "starting_instructions": plan.instructions.text,
            "held_out_name": split.name,
            "held_out_id": split.id,
        }
        let_optimizers_run_side_by_side()
        self._command = digest(repr(plan))  # repeated after a kill, the same command takes up where it stopped
        self._prompt_tokens = Question(prompt_for(fresh_program(plan.instructions.text), split.longest)).tokens
        self._clients = {self.teacher.candidate: self.teacher} if self.teacher else {}
        self.records: list[RunRecord] = []

    @contextmanager
    def stage(self, candidate: Candidate, name: str, progress: ShowProgress) -> Iterator[Stage]:
        """A failure within the block becomes the record's error. Either way, the record is kept for merging."""
        names = {column: getattr(candidate, column) for column in ("label", "provider", "model", "family", "tier")}
        record = RunRecord(**names, stage=name, **self._of_every_record)
        record.training_name = None if name == "baseline" else self.split.training_name
        stage = Stage(record, self.plan, self.split.training, self._prompt_tokens, progress)
        try:
            yield stage
        except (InputError, StageFailed) as failure:
            record.error = str(failure)
        except Exception as error:  # the candidates still to come are worth running
            logging.getLogger(__name__).exception("The stage crashed")
            record.error = redact(f"unexpected {type(error).__name__}: {error}. Run it with --verbose to see where.")
        stage.close()
        self.store.keep(record)
        if not record.error:
            stage.candidate.journal.mark_finished(self._command)
        self.records.append(record)

    def connect(self, stage: Stage, candidate: Candidate) -> None:
        """Check keys, servers and models, as far as that is free, and open the stage."""
        record, store, requests = stage.record, self.store, self.plan.requests
        if candidate not in self._clients:
            self._clients[candidate] = connect_candidate(candidate, requests, self.split.answer_tokens, store.pins)
        client = self._clients[candidate]
        teacher = self.teacher if self.plan.asks_teacher(record.stage) else None
        for participant in filter(None, (client, teacher)):
            participant.prepare(self._prompt_tokens)
        stage.open(client, store.journal(record.key, self._command), teacher, store)

    def baseline_of(self, candidate: Candidate) -> float | None:
        """This run's baseline, or else the recorded one of the same label, provider and model."""
        key = Key(candidate.label, candidate.provider, "baseline")
        for record in self.records:
            if record.key == key and not record.error:
                return round(record.mean(), 4)
        row = self.store.results_at_start.find(key)
        return row.mean if row and row["model"] == candidate.model else None

    def finish(self) -> bool:
        """Forget the finished stages' answers, so that repeating them measures afresh. True if all have finished."""
        for record in self.records:
            if not record.error:
                self.store.journal_path(record.key).unlink(missing_ok=True)
        return not any(record.error for record in self.records)


def _saved(program: dspy.Module) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        program.save(path := Path(folder, "program.json"))
        state = json.loads(path.read_bytes())
    # Otherwise DSPy, loading it for a model that it knows to reason, would drop the plan and ask for low effort.
    state["predict"]["config"] = {"reasoning_effort": None}
    return state
