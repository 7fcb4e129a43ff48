"""Bringing runs into the files that people read: the CSV, the records and the saved programs.

Call these under the folder's lock. Each may be repeated, so a kill at any point loses nothing.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from grammatike import InputError

from .csv_file import ResultRow, ResultsTable, read_results, require_writable
from .files import write_atomically
from .folder import ResultsFolder, read_run
from .runs import Run, RunSummary

_RUNS = "????-??-??T*.json"  # the history also has copies of other files


class ReplacedScores(NamedTuple):
    run: RunSummary
    earlier: RunSummary | None  # None if the row's figures were in no record
    mean: str
    model: str
    kept_at: Path


class ReplacedProgram(NamedTuple):
    run: RunSummary
    kept_at: Path


type Replaced = ReplacedScores | ReplacedProgram


def merge_new_runs(folder: ResultsFolder) -> list[Replaced]:
    """Each goes into a fresh read of the results file. If that raises, the run waits for the next command."""
    merged = folder.ledger.merged_runs()
    replaced: list[Replaced] = []
    for path in sorted(folder.history.glob(_RUNS)):
        if path.name not in merged and (run := read_run(path, RunSummary)):
            replaced += _merge_run(folder, run, path)
            folder.ledger.note_merged(path.name)
    return replaced


def _merge_run(folder: ResultsFolder, run: RunSummary, path: Path) -> list[Replaced]:
    table = folder.results()
    try:
        folder.require_the_same_sentences(table, run.held_out_id, run.held_out_name, len(run.examples))
    except InputError as error:
        if folder.latest_scored():  # another command claimed the file while this one ran
            folder.ledger.note_merged(path.name)
            raise InputError(f"{error} The run is kept in {path}.") from None
    record_path = folder.record_path(run.key)
    earlier = read_run(record_path, RunSummary)
    if run.error:
        _merge_row(folder, table, run, earlier)
        may_have_scores = bool(earlier.examples) if earlier else record_path.exists()
        if not may_have_scores:
            write_atomically(record_path, path.read_bytes())
        return []
    require_writable(folder.csv_path)
    replaced: list[Replaced] = [*_keep_what_is_replaced(folder, table.find(run.key), run, earlier)]
    _merge_row(folder, table, run, earlier)
    replaced += _save_program(folder, run, earlier)
    write_atomically(record_path, path.read_bytes())
    return replaced


def _merge_row(folder: ResultsFolder, table: ResultsTable, run: RunSummary, earlier: RunSummary | None) -> None:
    if table.merge(run.row(), earlier.row() if earlier else {}):
        require_writable(folder.csv_path)
        write_atomically(folder.csv_path, folder.as_csv(table))


def _keep_what_is_replaced(
    folder: ResultsFolder, row: ResultRow | None, run: RunSummary, earlier: RunSummary | None
) -> Iterator[ReplacedScores]:
    record_path = folder.record_path(run.key)
    if earlier is None and record_path.exists():  # unreadable, but it may have scores
        folder.copy_to_history(record_path)
    if earlier and (not earlier.examples or earlier.finished_at == run.finished_at):
        earlier = None
    is_in_a_record = earlier and row and row["mean"] == earlier.row()["mean"]
    if row and row.has_scores and not is_in_a_record and (earlier or row["mean"] != run.row()["mean"]):
        yield ReplacedScores(run, earlier, row["mean"], row["model"], folder.copy_to_history(folder.csv_path))
    elif earlier:
        kept_at = folder.history_path(earlier)
        kept_at = kept_at if kept_at.exists() else folder.copy_to_history(record_path)
        yield ReplacedScores(run, earlier, earlier.row()["mean"], earlier.model, kept_at)


def _save_program(folder: ResultsFolder, run: RunSummary, earlier: RunSummary | None) -> Iterator[ReplacedProgram]:
    if not run.program:
        return
    path = folder.program_path(run)
    ours = [f"{json.dumps(it.program, indent=2, ensure_ascii=False)}\n".encode() for it in (run, earlier) if it]
    if path.exists() and path.read_bytes() not in ours:  # edited, or another results file's
        yield ReplacedProgram(run, folder.copy_to_history(path))
    write_atomically(path, ours[0])


def restore(folder: ResultsFolder, runs: Iterable[Run]) -> list[Replaced]:
    """Write the row of each of these that is missing or differs."""
    replaced: list[Replaced] = []
    for run in runs:
        table = folder.results()
        row = table.find(run.key)
        if row and row["model"] in (run.model, "") and row.shows(run.row()):
            continue
        require_writable(folder.csv_path)
        replaced += _keep_what_is_replaced(folder, row, run, run)
        _merge_row(folder, table, run, run)
        if not folder.program_path(run).exists():
            replaced += _save_program(folder, run, None)
    return replaced


def merge_confirmed(folder: ResultsFolder, rows: Sequence[Mapping[str, str]]) -> None:
    if not rows:
        return
    path = folder.confirmed_path
    table = read_results(path)
    before = folder.as_csv(table)
    for cells in rows:
        table.merge(cells, cells)
    if (after := folder.as_csv(table)) != before:
        require_writable(path)
        write_atomically(path, after)
