"""--confirm: recorded rows against the teacher, until each has a verdict."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from grammatike import InputError
from grammatike.treebank import gorman

from ..decision import REAL_SENTENCE_WORDS
from ..models import CONFIRMING, TEACHING, Client, StageFailed, connect_teacher
from ..plan import Plan
from ..results import Run, read_results, require_writable
from ..running import Confirmer, RecordedRow, revive
from ..show import Console, confirming_summary, counted
from ..split import read_source
from .dry_run import NOTHING_DONE, describe_row, describe_teacher
from .selecting import RowSelection
from .workspace import Workspace


def confirm_rows(workspace: Workspace, selection: RowSelection, plan: Plan, path: Path | None, limit: int) -> bool:
    """On the user's own sentences, or else Gorman's. True if every row has a verdict, or an interval."""
    folder = workspace.folder
    console = workspace.console
    order = [(candidate.label, stage) for candidate in plan.candidates for stage in plan.stages]
    runs = selection.among(folder.scored_runs(), str(folder.csv_path))
    rows = revive(sorted(runs, key=lambda run: order.index((run.label, run.stage))), folder)
    if workspace.is_dry_run:
        console.say(*_describe(workspace, rows, plan, path, limit))
        return True
    teacher = connect_teacher(plan.requests, folder.replies)  # these are checked before a download
    require_writable(folder.confirmed_path)
    read_results(folder.confirmed_path)
    folder.prove_writable()
    workspace.todays_gold()
    source = read_source(path or _fetch(console))
    console.say(*source.notes)
    confirmer = Confirmer(plan, source, limit, folder, is_default=path is None)
    outcomes = console.in_jobs(partial(_confirm_row, confirmer, teacher, plan.margin), rows, plan.jobs)
    if teacher.answers:
        console.say(f"\n{counted(teacher.answers, 'new request')} to the teacher, for all rows.")
    return workspace.publish(is_shown=any(outcomes)) and all(outcomes)


def _fetch(console: Console) -> Path:
    console.say(gorman.CREDIT)
    with console.progress("fetching", len(gorman.SHA256)) as progress:
        return gorman.fetch(progress.answered)


def _confirm_row(confirmer: Confirmer, teacher: Client, margin: float, row: RecordedRow, console: Console) -> bool:
    console.say(f"\n{row.run.key}, against the teacher: {row.run.model}")
    try:
        console.say(*confirming_summary(confirmer.confirm(row, teacher, console.progress), margin))
    except (InputError, StageFailed) as failure:
        console.say(f"  NO VERDICT: {failure}")
        return False
    return True


def _describe(
    workspace: Workspace, rows: list[RecordedRow], plan: Plan, path: Path | None, limit: int
) -> Iterator[str]:
    source = None
    if path or gorman.is_fetched():
        source = read_source(path or gorman.cache_folder())
    else:
        yield f"It would first fetch Gorman's {len(gorman.SHA256)} files, 11 MB, into {gorman.cache_folder()}."
    confirmer = source and Confirmer(plan, source, limit, workspace.folder, is_default=path is None)

    def passages_for(run: Run) -> list[str]:
        if confirmer:
            return [example.passage for example in confirmer.unseen_by(run)[:limit]]
        return [f"{number}{' word' * (REAL_SENTENCE_WORDS - 1)}" for number in range(limit)]  # of the usual length

    for row in rows:
        yield describe_row(row, CONFIRMING, passages_for(row.run), plan.requests)
    passages = list({passage for row in rows for passage in passages_for(row.run)})
    yield from describe_teacher(workspace, plan, TEACHING, rows[0].teachers_program(), passages)
    yield "Most rows are settled far sooner."
    yield NOTHING_DONE
