"""One candidate's pass through one stage, from the first check to the run record."""

import json
import logging
import tempfile
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..signature import SyntaxAnalysis
from .console import Console
from .held_out import HeldOut
from .journal import Journal
from .model import Model, NotAsked, StageFailed
from .records import RunRecord
from .roster import Candidate
from .scoring import Unanswered, fresh_program, score_examples
from .session import Session


class StageRun:
    """What a stage function works with. It is given the training sentences, and never the held-out ones."""

    def __init__(
        self,
        model: Model,
        teacher: Model | None,
        journal: Journal,
        solutions: Callable[[], Journal],
        training: list[Any],
        console: Console,
    ) -> None:
        self.candidate = Session(model, journal)
        self.training, self.console = training, console
        self.notes: list[str] = []
        self.facts: dict[str, Any] = {}
        self._teacher, self._journal, self._solutions = teacher, journal, solutions
        self._teacher_sessions: dict[str, Session] = {}

    def teacher_for_advice(self) -> Session:
        """The teacher as a writer of instructions, whose answers belong to this stage alone."""
        return self._teacher_session("advice", self._journal)

    def teacher_for_solutions(self) -> Session:
        """The teacher as a solver of training sentences, whose answers every candidate shares."""
        return self._teacher_session("solutions", self._solutions())

    def _teacher_session(self, role: str, journal: Journal) -> Session:
        assert self._teacher is not None
        return self._teacher_sessions.setdefault(role, Session(self._teacher, journal))

    def complete(self, stage: Callable[[Any, "StageRun"], Any], held_out: HeldOut) -> dict[str, Any]:
        """Run the stage function, score the program that it returns, and give the facts for the record."""
        sessions = self._teacher_sessions
        try:
            program = stage(fresh_program(), self)
            with self.console.progress("scoring", len(held_out.examples)) as progress:
                self.candidate.on_answer = lambda: None
                examples = score_examples(program, held_out.examples, self.candidate, progress.advance)
            outcome: dict[str, Any] = {"examples": examples} | (_saved(program) if self._teacher else {})
        except Unanswered as failure:
            outcome = {"error": str(failure), "unanswered": failure.reasons}
        except NotAsked:
            outcome = {"error": str(self.candidate.failure)}
        except StageFailed as failure:
            outcome = {"error": str(failure)}
        except Exception as error:  # the candidates still to come are worth running
            logging.getLogger(__name__).exception("The stage crashed")
            outcome = {"error": f"unexpected {type(error).__name__}: {error}. Run it with --verbose to see where."}
        for session in self.candidate, *sessions.values():
            session.close()
        return outcome | {
            "settings": self.candidate.model.settings,
            "elapsed_s": self._journal.elapsed,
            "usage": self.candidate.usage(),
            "teacher_model": self._teacher.candidate.model if self._teacher else None,
            "teacher_usage": {role: session.usage(count_reused=role == "advice") for role, session in sessions.items()},
            "optimizer": self.facts,
            "notes": self.notes,
        }


def _saved(program: Any) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program.json")
        program.save(path)
        state = json.loads(path.read_bytes())
    instructions = program.predict.signature.instructions
    return {"program": state, "starting_instructions": SyntaxAnalysis.instructions, "instructions": instructions}


@cache
def _library_versions() -> dict[str, str]:
    return {name: version(name) for name in ("dspy", "gepa", "optuna", "pydantic")}


def make_record(candidate: Candidate, stage: str, held_out: HeldOut, facts: dict[str, Any]) -> RunRecord:
    return RunRecord(
        label=candidate.label,
        provider=candidate.provider,
        model=candidate.model,
        family=candidate.family,
        tier=candidate.tier,
        stage=stage,
        fingerprint=held_out.fingerprint,
        held_out_name=held_out.name,
        held_out_id=held_out.id,
        libraries=_library_versions(),
        **facts,
    )
