"""A results file and everything beside it: where each thing is, and how it is read (docs/file_formats.md)."""

import os
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

import dspy
from filelock import FileLock
from pydantic import ValidationError
from pydantic_core import to_json

from grammatike import InputError
from grammatike.data.gold_file import read_gold, write_gold

from ..digest import digest
from ..experiment import Experiment
from ..models import ReplyStore
from ..roster import Candidate, listed_candidates, outsider
from ..split import BUILT_IN, Split
from .csv_file import ResultsTable, read_results, require_writable
from .files import file_name, write_atomically
from .ledger import Ledger
from .runs import Key, Places, Run, RunSummary
from .spreadsheet import number

DEFAULT_OUT = Path("model_bakeoff_results.csv")


class ResultsFolder:
    def __init__(self, csv_path: Path, experiment: Experiment) -> None:
        name = csv_path.name.removesuffix(".csv")
        self.experiment = experiment
        self.home = csv_path.parent
        self.csv_path = csv_path
        self.confirmed_path = self.home / f"{name}_confirmed.csv"
        self.report_path = self.home / f"{name}_report.html"
        self.records = self.home / f"{name}_records"
        self.history = self.records / "history"
        self.sentences_path = self.records / "sentences.csv"
        self.ledger = Ledger(self.records)
        self.replies = ReplyStore(self.home)
        self._turn = threading.Lock()  # so that jobs queue, where the file lock would have them poll
        self._read_gold = cache(_read_gold)

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.records.mkdir(parents=True, exist_ok=True)
        with self._turn, FileLock(self.records / "lock"):
            yield

    def prove_writable(self) -> None:
        try:
            with self.locked():
                tempfile.TemporaryFile(dir=self.csv_path.resolve().parent).close()
        except OSError as error:
            problem = f"Nothing can be written beside {self.csv_path} ({error})"
            raise InputError(f"{problem}. Choose another --out.") from error
        self.replies.database.prove_writable()

    # The results file

    def results(self) -> ResultsTable:
        return read_results(self.csv_path)

    def as_csv(self, table: ResultsTable) -> bytes:
        return table.to_bytes(self.experiment.labels, list(self.experiment.stages))

    def check(self, split: Split, candidates: Sequence[Candidate]) -> ResultsTable:
        """Refuse a results file that cannot be used, or that these rows do not belong in. Writes nothing."""
        table = self.results()
        require_writable(self.csv_path)
        self.require_the_same_sentences(table, split.id, split.name, len(split.held_out))
        known = [*self.experiment.labels, *(row["label"] for row in table.rows if row.is_result)]
        twins = {label.casefold(): label for label in known}
        for candidate in candidates:
            if candidate.label not in known and (twin := twins.get(candidate.label.casefold())):
                raise InputError(f"The labels {candidate.label} and {twin} differ only in case. Change one.")
        return table

    def require_the_same_sentences(self, table: ResultsTable, set_id: str, set_name: str, size: int) -> None:
        sizes = {number(row["n"]) for row in table.rows if row.is_result and row.has_scores}
        if not sizes:
            return
        if latest := self.latest_scored():
            other_set = latest.held_out_name if latest.held_out_id != set_id else None
        else:
            could_be_these = set_id.startswith(BUILT_IN) and sizes & {None, size}
            other_set = None if could_be_these else "sentences of which there is no record"
        if other_set:
            rule = "Results on different held-out sets never share a file: choose another --out, or leave it out."
            raise InputError(f"{self.csv_path} holds results on {other_set}, and this run scores {set_name}. {rule}")

    # Runs. Each is written once, to the history. A row's record is a copy of its latest, by today's scoring.

    def add_run(self, run: Run) -> None:
        write_run(self.history_path(run), run)

    def history_path(self, run: RunSummary) -> Path:
        return self.history / f"{run.finished_at:%Y-%m-%dT%H%M%S.%f}_{self.record_path(run.key).name}"

    def record_path(self, key: Key) -> Path:
        return self.records / file_name(f"{key.stage}_{key.provider}_{key.label}.json")

    def current[Kind: RunSummary](self, kind: type[Kind]) -> list[Kind]:
        """Each row's record, the latest last, whether or not the row is still in the results file."""
        runs = {path: read_run(path, kind) for path in self.records.glob("*.json")}
        in_place = [run for path, run in runs.items() if run and path == self.record_path(run.key)]
        return sorted(in_place, key=lambda run: run.finished_at)

    def latest_scored(self) -> RunSummary | None:
        """Its held-out set is the results file's."""
        return next((run for run in reversed(self.current(RunSummary)) if run.examples), None)

    def scored_runs(self) -> list[Run]:
        """The records may outlive a results file that was for other sentences."""
        runs = [run for run in self.current(Run) if run.examples]
        return [run for run in runs if run.held_out_id == runs[-1].held_out_id]

    def candidate_of(self, run: RunSummary) -> Candidate:
        """As the roster has it today, or else as it was run."""
        roster = self.experiment.roster
        for listed in listed_candidates(roster, run.provider):
            if (listed.label, listed.model) == (run.label, run.model):
                return listed
        if run.entry is None and listed_candidates(roster, run.provider):
            return outsider(roster, run.provider, run.model, run.label)
        entry = dict(run.entry or {})
        if "price" in entry:
            entry["price"] = tuple(entry["price"])
        return Candidate(run.label, run.provider, run.model, run.family, run.tier, **entry)

    def program_path(self, run: RunSummary) -> Path:
        # Each held-out set's file lies in the same folder, and its rows must not replace the others' programs.
        suffix = "" if run.held_out_id.startswith(BUILT_IN) else f"_{run.held_out_id}"
        return self.home / f"optimized_{file_name(run.label)}_{run.provider}_{file_name(run.stage)}{suffix}.json"

    def copy_to_history(self, path: Path) -> Path:
        """For a file that is about to be replaced, and that no run could give back."""
        saved = time.strftime("%Y-%m-%d", time.localtime(path.stat().st_mtime))
        data = path.read_bytes()
        copy = self.history / f"{path.stem}_{saved}_{sha256(data).hexdigest()[:6]}{path.suffix}"
        write_atomically(copy, data)
        return copy

    # The user's own files, which must be found again after the folder is moved or copied

    def places_of(self, path: Path) -> Places:
        home = self.home.resolve()
        path = path.resolve()
        if path.is_relative_to(home):
            return [path.relative_to(home).as_posix()]
        if path.anchor != home.anchor:  # another drive
            return [str(path)]
        return [path.relative_to(home, walk_up=True).as_posix(), str(path)]

    def locate(self, places: Places) -> Path | None:
        paths = (self.home / place for place in places)
        return next((Path(os.path.normpath(path)) for path in paths if path.exists()), None)

    # The gold, as it was scored

    def keep_gold(self, examples: Iterable[dspy.Example], is_dry_run: bool = False) -> str:
        """Its digest. Call it under the lock."""
        text = write_gold(sorted(examples, key=lambda example: example.slug))
        name = digest(text, 12)
        if not is_dry_run and not self.gold_path(name).exists():
            write_atomically(self.gold_path(name), text.encode())
        return name

    def gold(self, gold_digest: str) -> list[dspy.Example]:
        """Empty if that copy is gone."""
        return self._read_gold(self.gold_path(gold_digest))

    def gold_path(self, gold_digest: str) -> Path:
        return self.records / f"gold_{file_name(gold_digest)}.txt"


def _read_gold(path: Path) -> list[dspy.Example]:
    with suppress(OSError, ValueError):
        return read_gold(path.read_text(encoding="utf-8"), str(path), check=False)
    return []


def write_run(path: Path, run: Run) -> None:
    write_atomically(path, to_json(run, indent=1))


def read_run[Kind: RunSummary](path: Path, kind: type[Kind]) -> Kind | None:
    with suppress(OSError, ValidationError):
        return kind.model_validate_json(path.read_bytes())
    return None
