"""Taking a candidate through a stage: from the free checks, by way of a program and its scores, to the run record."""

import json
import logging
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import dspy

from grammatike.bakeoff.digest import digest
from grammatike.bakeoff.models.client import ShowProgress
from grammatike.bakeoff.models.connect import connect_candidate, connect_teacher
from grammatike.bakeoff.models.engine import Engine
from grammatike.bakeoff.models.failures import StageFailed
from grammatike.bakeoff.models.route import Question
from grammatike.bakeoff.models.secrets import redact
from grammatike.bakeoff.plan import Plan
from grammatike.bakeoff.results.records import Fingerprint, Key, RunRecord
from grammatike.bakeoff.results.scores import Metric, gold_text, scorer_version
from grammatike.bakeoff.results.store import Store
from grammatike.bakeoff.roster import Candidate
from grammatike.bakeoff.split import Split, sentence_digest
from grammatike.inputs import InputError

from .dspy_internals import let_optimizers_run_side_by_side
from .scoring import Unanswered, fresh_program, prompt_for, score_examples


class Stage:
    """What a stage function works with: the models, the budgets and the training sentences. Never the held-out ones."""

    candidate: Engine
    adviser: Engine  # the teacher as a writer of instructions, whose answers belong to this stage alone
    solver: Engine  # the teacher as a solver of training sentences, whose answers every candidate shares

    def __init__(
        self,
        record: RunRecord,
        plan: Plan,
        training: list[dspy.Example],
        prompt_tokens: int,
        progress: ShowProgress,
        engines: Callable[[], Sequence[Engine]],
    ) -> None:
        self.record, self.plan, self.training, self.progress = record, plan, training, progress
        self.prompt_tokens = prompt_tokens  # of the longest starting prompt
        self._open_engines = engines
        self._teacher_by_role: dict[str, Engine] = {}
        self.is_connected = False

    def connect(self) -> None:
        """Check keys, servers and models, as far as that is free."""
        self.candidate, *teacher = self._open_engines()
        if teacher:
            self.adviser, self.solver = teacher
            self.adviser.is_optimizing = True
            self._teacher_by_role = {"advice": self.adviser, "solutions": self.solver}
        self.candidate.is_optimizing = self.is_connected = True

    def score(self, program: dspy.Module, held_out: Sequence[dspy.Example], metric: Metric) -> None:
        with self.progress("scoring", len(held_out)) as progress:
            self.candidate.watcher, self.candidate.is_optimizing = progress, False
            self.record.examples = score_examples(program, held_out, metric, self.candidate)
        if self.record.stage != "baseline":
            self.record.program = _saved(program)
            self.record.trained_on = list(map(sentence_digest, self.training))
            self.record.instructions = program.predict.signature.instructions

    def close(self) -> None:
        """Wait for the answers that are on their way, and record what was spent."""
        for engine in self.candidate, *self._teacher_by_role.values():
            engine.close()
        self.record.note_requests(self.candidate)
        self.record.elapsed_s = self.candidate.journal.elapsed
        for role, engine in self._teacher_by_role.items():
            self.record.teacher_model = engine.client.candidate.model
            self.record.teacher_address = engine.client.address
            if engine.asked:
                self.record.teacher_serving = engine.serving()
                self.record.teacher_usage[role] = engine.usage(count_reused=engine is self.adviser)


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
            gold = store.keep_gold(gold_text(split.held_out))
        self._fingerprint = Fingerprint(held_out=gold, instructions=plan.instructions.digest, scorer=scorer_version())
        let_optimizers_run_side_by_side()
        self._command = digest(repr(plan))  # repeated after a kill, the same command takes up where it stopped
        self._prompt_tokens = Question(prompt_for(fresh_program(plan.instructions.text), split.longest)).tokens
        self._clients = {self.teacher.candidate: self.teacher} if self.teacher else {}
        self._libraries = {name: version(name) for name in ("dspy", "gepa", "optuna", "pydantic")}
        self._connecting = threading.Lock()  # or each job would build an HTTP client of its own
        self.records: list[RunRecord] = []

    @contextmanager
    def stage(self, candidate: Candidate, name: str, progress: ShowProgress) -> Iterator[Stage]:
        """A failure within the block becomes the record's error. Either way, the record is kept for merging."""
        record = self._blank_record(candidate, name)
        stage = Stage(
            record,
            self.plan,
            self.split.training,
            self._prompt_tokens,
            progress,
            lambda: self._engines(candidate, record),
        )
        try:
            yield stage
        except Unanswered as failure:
            record.error, record.unanswered = str(failure), failure.reasons
        except (InputError, StageFailed) as failure:
            record.error = str(failure)
        except Exception as error:  # the candidates still to come are worth running
            logging.getLogger(__name__).exception("The stage crashed")
            record.error = redact(f"unexpected {type(error).__name__}: {error}. Run it with --verbose to see where.")
        if stage.is_connected:
            stage.close()
        record.finish()
        self.store.keep(record)
        if not record.error:
            stage.candidate.journal.mark_finished(self._command)
        self.records.append(record)

    def _engines(self, candidate: Candidate, record: RunRecord) -> list[Engine]:
        """The candidate's, then the teacher's two if the stage has a teacher."""
        with self._connecting:
            if candidate not in self._clients:
                self._clients[candidate] = connect_candidate(
                    candidate, self.plan.requests, self.split.answer_tokens, self.store.pins, self.plan.candidates
                )
        client, teacher = self._clients[candidate], None if record.stage == "baseline" else self.teacher
        for participant in filter(None, (client, teacher)):
            participant.prepare(self._prompt_tokens)
        journal = self.store.journal(record.key, self._command)
        if teacher is None:
            return [Engine(client, journal)]
        return [Engine(client, journal), Engine(teacher, journal), Engine(teacher, self.store.teacher_solutions())]

    def _blank_record(self, candidate: Candidate, stage: str) -> RunRecord:
        return RunRecord(
            label=candidate.label,
            provider=candidate.provider,
            model=candidate.model,
            family=candidate.family,
            tier=candidate.tier,
            stage=stage,
            fingerprint=self._fingerprint,
            training_name=None if stage == "baseline" else self.split.training_name,
            instructions_file=self.plan.instructions.file,
            starting_instructions=self.plan.instructions.text,
            held_out_name=self.split.name,
            held_out_id=self.split.id,
            libraries=self._libraries,
        )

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
                self.store.drop_journal(record.key)
        return not any(record.error for record in self.records)


def _saved(program: dspy.Module) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program.json")
        program.save(path)
        state = json.loads(path.read_bytes())
    # Otherwise DSPy, loading it for a model that it knows to reason, would drop the plan and ask for low effort.
    state["predict"]["config"] = {"reasoning_effort": None}
    return state
