"""Everything on disk beside the results file, and the order of writing that lets a kill lose nothing."""

import json
import os
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import dspy
from filelock import FileLock
from pydantic import ValidationError
from pydantic_core import to_json

from grammatike import InputError
from grammatike.data.gold_file import read_gold, write_gold

from ..digest import digest
from ..models import Journal, SharedJournal
from ..roster import Candidate
from ..split import BUILT_IN, Split
from .csv_file import ResultsTable, read_results, require_writable
from .files import file_name, write_atomically
from .records import Key, Outline, RunRecord
from .spreadsheet import number

DEFAULT_OUT = Path("model_bakeoff_results.csv")
_FINISHED_ANSWERS_KEEP = 2 * 24 * 3600  # seconds; after that, the same command is a new measurement


class Replaced(NamedTuple):
    """A row's scores, or a saved program, that a merge overwrote."""

    key: Key
    kept_at: Path
    mean: str = ""  # empty for a program
    model: str = ""


class Store:
    def __init__(self, csv_path: Path, roster: Sequence[str]) -> None:
        self.csv_path, self.roster, self.name = csv_path, roster, csv_path.name.removesuffix(".csv")
        self.folder = folder = csv_path.parent / f"{self.name}_records"
        self.report_path, self.sentences_path = csv_path.parent / f"{self.name}_report.html", folder / "sentences.csv"
        self.pins, self._pending = folder / "providers.txt", folder / "pending"
        self._claim, self._source = folder / "held_out.txt", folder / "held_out_source.txt"
        self._turn = threading.Lock()  # so that jobs queue, where the file lock would have them poll
        self._read_gold = cache(_read_gold)
        self.results_at_start = ResultsTable()  # later, the file may be half-edited

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._turn, FileLock(self.folder / "lock"):
            yield

    def results(self) -> ResultsTable:
        return read_results(self.csv_path)

    @cached_property
    def confirmed(self) -> Store:
        """Where --confirm keeps its own rows and records."""
        return Store(self.csv_path.with_name(f"{self.name}_confirmed.csv"), self.roster)

    # Which sentences the file is for

    def _claimed(self) -> tuple[str, str]:
        """The set's id and name; empty if there is no note of them."""
        text = self._claim.read_text(encoding="utf-8") if self._claim.is_file() else ""
        set_id, _, name = text.strip().partition(" ")
        return set_id, name

    def check(self, split: Split, candidates: Sequence[Candidate]) -> None:
        """Refuse a results file that cannot be used, or that these rows do not belong in. Writes nothing."""
        self.results_at_start = self.results()
        require_writable(self.csv_path)
        rows, (claimed_id, claimed_name) = self.results_at_start.rows, self._claimed()
        if self.csv_path.exists() and claimed_id:
            other_set = claimed_name if claimed_id != split.id else None
        else:
            sizes = {number(row["n"]) for row in rows if row.is_result and row.has_scores}
            could_be_these = split.id.startswith(BUILT_IN) and sizes & {None, len(split.held_out)}
            other_set = "sentences of which there is no record" if sizes and not could_be_these else None
        if other_set:
            rule = "Results on different held-out sets never share a file: choose another --out, or leave it out."
            raise InputError(f"{self.csv_path} holds results on {other_set}, and this run scores {split.name}. {rule}")
        used = {label.casefold(): label for label in [*self.roster, *(row["label"] for row in rows if row.is_result)]}
        for label in {candidate.label for candidate in candidates} - {*self.roster, *(row["label"] for row in rows)}:
            if twin := used.get(label.casefold()):
                raise InputError(f"The labels {label} and {twin} differ only in case. Change one.")

    def open_for(self, split: Split, candidates: Sequence[Candidate]) -> None:
        """Check, prove that the folders can be written, and claim the results file for this held-out set."""
        self.check(split, candidates)
        try:
            with self.locked():
                self.check(split, candidates)  # another invocation may have claimed it since
                tempfile.TemporaryFile(dir=self.csv_path.resolve().parent).close()
                write_atomically(self._claim, f"{split.id} {split.name}\n".encode())
                write_atomically(self._source, os.fsencode(split.source.path.resolve() if split.source.path else ""))
                if not self.csv_path.exists():
                    write_atomically(self.csv_path, ResultsTable().to_bytes(self.roster))
        except OSError as error:
            problem = f"Nothing can be written beside {self.csv_path} ({error})"
            raise InputError(f"{problem}. Choose another --out.") from error

    def held_out_source(self) -> Path | None:
        """The latest run's --held-out, if it is still there."""
        name = os.fsdecode(self._source.read_bytes()) if self._source.is_file() else ""
        return Path(name) if name and Path(name).exists() else None

    # Merging

    def keep(self, record: RunRecord) -> None:
        """Make a finished stage safe, whatever then happens to the merge."""
        write_record(self._pending / f"{time.time_ns()}_{os.getpid()}_{os.urandom(4).hex()}.json", record)

    def keep_if_new(self, record: RunRecord) -> None:
        earlier, row = read_record(self.record_path(record.key), Outline), self.results().find(record.key)
        if not (earlier and row and (earlier.confirms, earlier.row()) == (record.confirms, record.row())):
            self.keep(record)

    def merge_pending(self) -> list[Replaced]:
        """Merge every kept stage into a fresh read of the results file. If it raises, nothing is lost."""
        if not self._pending.is_dir():
            return []
        with self.locked():
            return [replaced for path in sorted(self._pending.glob("*.json")) for replaced in self._merge(path)]

    def _merge(self, pending: Path) -> Iterator[Replaced]:
        if not (record := read_record(pending, Outline)):  # what this release cannot read stays where it is
            return
        table, path = self.results(), self.record_path(record.key)
        row, earlier = table.find(record.key), read_record(path, Outline)
        is_same_run = bool(earlier and earlier.finished_at == record.finished_at)
        was = (row["mean"], row["model"]) if row and row.has_scores else None
        if self._belongs(record) and table.merge(record.row(), earlier.row() if earlier else {}):
            require_writable(self.csv_path)
            has_scores = bool(earlier.examples) if earlier else path.exists()  # an unreadable one may
            kept_at = self._set_aside(path) if has_scores and record.examples and not is_same_run else None
            if was and not (is_same_run and was[0] == record.row()["mean"]):
                if not (kept_at and earlier and row and was[0] == earlier.row().get("mean")):
                    kept_at = self._set_aside(self.csv_path)  # no record has these figures
                yield Replaced(record.key, kept_at, *was)
            elif kept_at and earlier:
                yield Replaced(record.key, kept_at, earlier.row()["mean"], earlier.model)
            write_atomically(self.csv_path, table.to_bytes(self.roster))
            if record.program and not (is_same_run and self.program_path(record).exists()):
                yield from self._save_program(record, earlier)
            if record.examples or not has_scores:
                pending.replace(path)
        elif record.examples:
            self._set_aside(pending)
        pending.unlink(missing_ok=True)

    def _save_program(self, record: Outline, earlier: Outline | None) -> Iterator[Replaced]:
        path = self.program_path(record)
        ours = [f"{json.dumps(it.program, indent=2, ensure_ascii=False)}\n".encode() for it in (record, earlier) if it]
        if path.exists() and path.read_bytes() not in ours:  # edited, or another results file's
            yield Replaced(record.key, self._set_aside(path))
        write_atomically(path, ours[0])

    def _set_aside(self, path: Path) -> Path:
        saved = time.strftime("%Y-%m-%d", time.localtime(path.stat().st_mtime))
        data = path.read_bytes()
        copy = self.folder / "earlier" / f"{path.stem}_{saved}_{sha256(data).hexdigest()[:6]}{path.suffix}"
        write_atomically(copy, data)
        return copy

    def program_path(self, record: Outline) -> Path:
        # Each held-out set's file lies in the same folder, and its rows must not replace the others' programs.
        suffix = "" if record.held_out_id.startswith(BUILT_IN) else f"_{record.held_out_id}"
        name = f"optimized_{file_name(record.label)}_{record.provider}_{record.stage}{suffix}.json"
        return self.csv_path.parent / name

    # Records, and the gold that they were scored by

    def scored_records(self) -> Iterator[RunRecord]:
        """Whether or not their rows are still in the results file."""
        for path in sorted(self.folder.glob("*.json")):
            record = read_record(path, RunRecord)
            if record and record.examples and self._belongs(record) and path == self.record_path(record.key):
                yield record

    def _belongs(self, record: Outline) -> bool:
        """The folder may outlive a results file that was for other sentences."""
        return self._claimed()[0] in ("", record.held_out_id)

    def record_path(self, key: Key, subfolder: str = "") -> Path:
        return self.folder / subfolder / file_name(f"{key.stage}_{key.provider}_{key.label}.json")

    def as_last_scored(self, record: RunRecord) -> RunRecord:
        rescored = read_record(self.record_path(record.key, "rescored"), RunRecord)
        return rescored if rescored and rescored.finished_at == record.finished_at else record

    def read_only_records(self) -> list[RunRecord]:
        """For a command that is not to write, and so cannot rescore."""
        return list(map(self.as_last_scored, self.scored_records()))

    def keep_gold(self, examples: Iterable[dspy.Example]) -> str:
        """Its digest. Call it under the lock."""
        text = write_gold(sorted(examples, key=lambda example: example.slug))
        path = self._gold_path(name := digest(text, 12))
        if not path.exists():
            write_atomically(path, text.encode())
        os.utime(path, ns=(time.time_ns(),) * 2)  # the latest in use stands in, should its source go
        return name

    def gold(self, gold_digest: str) -> list[dspy.Example]:
        """The held-out sentences as they were when a row was scored; none if that copy is gone."""
        return self._read_gold(self._gold_path(gold_digest))

    def _gold_path(self, gold_digest: str) -> Path:
        return self.folder / f"gold_{file_name(gold_digest)}.txt"

    def all_gold(self) -> list[dspy.Example]:
        """Of every copy, the latest last."""
        paths = sorted(self.folder.glob("gold_*.txt"), key=lambda path: path.stat().st_mtime_ns)
        return [example for path in paths for example in self._read_gold(path)]

    # Kept answers

    def journal(self, key: Key, command: str) -> Journal:
        """A stage's kept answers. Those of a finished stage serve only the same command, cut short before its end."""
        journal = Journal(path := self.journal_path(key))
        with suppress(FileNotFoundError):
            is_recent = time.time() - path.stat().st_mtime < _FINISHED_ANSWERS_KEEP
            if journal.finished_by is None or (journal.finished_by == command and is_recent):
                return journal
        path.unlink(missing_ok=True)
        return Journal(path)

    def lasting_journal(self, key: Key) -> Journal:
        return Journal(self.journal_path(key), is_lasting=True)

    def journal_path(self, key: Key) -> Path:
        path = self.record_path(key, "journals").with_suffix(".jsonl")
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def teacher_solutions(self) -> Journal:
        return SharedJournal(self.csv_path.parent / "teacher_solutions.jsonl")

    def teacher_answers(self) -> Journal:
        return Journal(self.csv_path.parent / "teacher_answers.jsonl", is_lasting=True)


def _read_gold(path: Path) -> list[dspy.Example]:
    with suppress(OSError, ValueError):
        return read_gold(path.read_text(encoding="utf-8"), str(path), check=False)
    return []


def write_record(path: Path, record: RunRecord) -> None:
    write_atomically(path, to_json(record, indent=1))


def read_record[Kind: Outline](path: Path, kind: type[Kind]) -> Kind | None:
    with suppress(OSError, ValidationError):
        return kind.model_validate_json(path.read_bytes())
    return None
