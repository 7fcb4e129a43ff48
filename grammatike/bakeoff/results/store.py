"""Everything on disk beside the results file, and the order of writing that lets a kill lose nothing."""

import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import ValidationError

from grammatike.bakeoff.models.journal import Journal, SharedJournal
from grammatike.bakeoff.roster import Candidate
from grammatike.bakeoff.split import BUILT_IN, Split
from grammatike.data.gold_file import read_gold
from grammatike.inputs import InputError

from .csv_file import ResultsTable, read_results
from .records import Key, RunRecord
from .spreadsheet import number

_FINISHED_ANSWERS_KEEP = 2 * 24 * 3600  # seconds; after that, a hosted model may have changed


def write_atomically(path: Path, data: bytes) -> None:
    """Call it under the store's lock, or for a name that no other process writes."""
    path = path.resolve()  # through a link, not over it
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _file_name(label: str) -> str:
    """Distinct labels get distinct names, with no separator in them."""
    return re.sub(r"[^\w.+-]", lambda match: "".join(f"%{byte:02X}" for byte in match[0].encode()), label)


def _stem(key: Key) -> str:
    label, provider, stage = key
    return _file_name(f"{stage}_{provider}_{label}")


class Store:
    def __init__(self, csv_path: Path, roster: Sequence[str]) -> None:
        self.csv_path, self._roster = csv_path, roster
        name = csv_path.name.removesuffix(".csv")
        self.folder = csv_path.parent / f"{name}_records"
        self.report_path = csv_path.parent / f"{name}_report.html"
        self.sentences_path = self.folder / "sentences.csv"
        self.pins = self.folder / "providers.txt"
        self._pending = self.folder / "pending"
        self._journals = self.folder / "journals"
        self._claim = self.folder / "held_out.txt"
        self.results_at_start = ResultsTable()  # later, the file may be half-edited

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "lock"):
            yield

    def results(self) -> ResultsTable:
        return read_results(self.csv_path)

    def check(self, split: Split, candidates: Sequence[Candidate]) -> None:
        """Refuse a results file that cannot be read, or that these rows do not belong in. Writes nothing."""
        self.results_at_start = self.results()
        rows = self.results_at_start.rows
        if self.csv_path.exists() and self._claim.exists():
            claimed_id, _, claimed_name = self._claim.read_text(encoding="utf-8").strip().partition(" ")
            other_set = claimed_name if claimed_id != split.id else None
        else:
            sizes = {number(row["n"]) for row in rows if row.is_result and row.has_scores}
            could_be_these = split.id.startswith(BUILT_IN) and sizes & {None, len(split.held_out)}
            other_set = "sentences of which there is no record" if sizes and not could_be_these else None
        if other_set:
            raise InputError(
                f"{self.csv_path} holds results on {other_set}, and this run would score {split.name}. "
                "Results on different held-out sets never share a file: choose another --out, or leave it out."
            )
        used = {label.casefold(): label for label in [*self._roster, *(row["label"] for row in rows if row.is_result)]}
        for label in {candidate.label for candidate in candidates} - {*self._roster, *(row["label"] for row in rows)}:
            if twin := used.get(label.casefold()):
                raise InputError(f"The labels {label} and {twin} differ only in case. Change one.")

    def open_for(self, split: Split, candidates: Sequence[Candidate]) -> None:
        """Check, prove that the folders can be written, and claim the results file for this held-out set."""
        self.check(split, candidates)
        try:
            with self.locked():
                self.check(split, candidates)  # another invocation may have claimed it since
                tempfile.TemporaryFile(dir=self.csv_path.resolve().parent).close()
                self._journals.mkdir(exist_ok=True)
                write_atomically(self._claim, f"{split.id} {split.name}\n".encode())
                write_atomically(self._gold_path(split.fingerprint.held_out), split.gold_text.encode())
                if not self.csv_path.exists():
                    write_atomically(self.csv_path, ResultsTable().to_bytes(self._roster))
        except OSError as error:
            raise InputError(
                f"Nothing can be written beside {self.csv_path} ({error}). Choose another --out."
            ) from error

    def keep(self, record: RunRecord) -> None:
        """Make a finished stage safe, whatever then happens to the merge."""
        name = f"{time.time_ns()}_{os.getpid()}_{os.urandom(4).hex()}.json"
        self._pending.mkdir(parents=True, exist_ok=True)
        write_atomically(self._pending / name, record.model_dump_json(indent=1).encode())

    def merge_pending(self) -> None:
        """Merge every kept stage into a fresh read of the results file. If it raises, nothing is lost."""
        with self.locked():
            waiting = [(path, _read_record(path)) for path in sorted(self._pending.glob("*.json"))]
            if not waiting:
                return
            table = self.results()
            accepted = [(path, record) for path, record in waiting if record and table.merge(record.row())]
            if accepted:
                write_atomically(self.csv_path, table.to_bytes(self._roster))
            for path, record in accepted:
                if record.program:
                    program = json.dumps(record.program, indent=2, ensure_ascii=False) + "\n"
                    write_atomically(self.program_path(record), program.encode())
                path.replace(self._record_path(record.key))
            for path, read in waiting:
                if read:  # an error that left a scored row alone; what this release cannot read stays
                    path.unlink(missing_ok=True)

    def records_without_rows(self) -> list[RunRecord]:
        """Scored stages whose row was deleted, perhaps by saving a spreadsheet that was opened before they ended."""
        with_scores = {self._record_path(row.key) for row in self.results().rows if row.has_scores}
        records = map(_read_record, sorted(set(self.folder.glob("*.json")) - with_scores))
        return [record for record in records if record and record.examples]

    def restore_rows(self) -> None:
        for record in self.records_without_rows():
            self.keep(record)

    def program_path(self, record: RunRecord) -> Path:
        # Each held-out set's file lies in the same folder, and its rows must not replace the others' programs.
        suffix = "" if record.held_out_id.startswith(BUILT_IN) else f"_{record.held_out_id}"
        return (
            self.csv_path.parent / f"optimized_{_file_name(record.label)}_{record.provider}_{record.stage}{suffix}.json"
        )

    def record(self, key: Key) -> RunRecord | None:
        return _read_record(self._record_path(key))

    def gold(self, gold_digest: str) -> list[Any]:
        """The held-out sentences as they were when a row was scored; none if that copy is gone."""
        path = self._gold_path(gold_digest)
        try:
            return read_gold(path.read_text(encoding="utf-8"), str(path), check=False)
        except (OSError, ValueError):
            return []

    def journal(self, key: Key, command: str) -> Journal:
        """A stage's kept answers. Those of a finished stage serve only the same command, cut short before its end."""
        path = self._journal_path(key)
        journal = Journal(path)
        with suppress(FileNotFoundError):
            is_recent = time.time() - path.stat().st_mtime < _FINISHED_ANSWERS_KEEP
            if journal.finished_by is None or (journal.finished_by == command and is_recent):
                return journal
        self.drop_journal(key)
        return Journal(path)

    def drop_journal(self, key: Key) -> None:
        with suppress(FileNotFoundError):
            self._journal_path(key).unlink()

    def teacher_solutions(self) -> Journal:
        return SharedJournal(self.csv_path.parent / "teacher_solutions.jsonl")

    def _journal_path(self, key: Key) -> Path:
        return self._journals / f"{_stem(key)}.jsonl"

    def _record_path(self, key: Key) -> Path:
        return self.folder / f"{_stem(key)}.json"

    def _gold_path(self, gold_digest: str) -> Path:
        return self.folder / f"gold_{_file_name(gold_digest)}.txt"


def _read_record(path: Path) -> RunRecord | None:
    try:
        return RunRecord.model_validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return None
