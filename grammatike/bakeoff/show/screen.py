"""How a command ends: the grid, the choice and the next command, on one screen."""

import textwrap
from collections.abc import Iterator

from ..decision import Decision
from ..results import ResultsFolder
from .advice import advice_of
from .grid import Grid, grid_of

WIDTH = 100
HEIGHT = 36
_NAMED = 2  # rows, in a notice about any number of them


def screen(decision: Decision, folder: ResultsFolder) -> list[str]:
    experiment = folder.experiment
    grid = grid_of(decision, experiment.labels, list(experiment.stages))
    advice = advice_of(decision, folder)
    notes = _wrapped(" ".join(grid.notes), *mismatches(decision, folder, _NAMED), _files(decision, folder))
    ending = ["", *_wrapped(*advice.choice, advice.step), *(f"  {command}" for command in advice.commands)]
    title = ["", *_wrapped(grid.title)]
    return [*title, *_table(grid, room=HEIGHT - len(title) - len(notes) - len(ending)), *notes, *ending]


def mismatches(decision: Decision, folder: ResultsFolder, most: int | None = None) -> Iterator[str]:
    """Where the results file and the runs part."""

    def some(items: list[str]) -> str:
        rest = len(items) - len(items[:most])
        return "; ".join(items[:most]) + (f"; and {rest} more" if rest else "")

    name = folder.csv_path.name
    differing = []
    for run, row in decision.differing:
        now = run.row()["mean"]
        where = "in its other figures" if row["mean"] == now else f"where the file has {row['mean']}"
        differing.append(f"{run.key}: {now}, {where}")
    if differing:
        yield f"By today's gold and metric, {name} is out of date: {some(differing)}. --restore updates it."
    if decision.lost:
        lost = some([str(run.key) for run in decision.lost])
        yield f"Scored, but no longer in {name}: {lost}. --restore puts that right."


def _files(decision: Decision, folder: ResultsFolder) -> str:
    confirmed = f"  Confirmed: {folder.confirmed_path}" if decision.confirmed else ""
    return f"Results: {folder.csv_path}  Report: {folder.report_path}{confirmed}"


def _wrapped(*paragraphs: str) -> list[str]:
    return [line for text in paragraphs for line in textwrap.wrap(text, WIDTH, break_on_hyphens=False)]


def _table(grid: Grid, room: int) -> list[str]:
    headings = [group[0] for group in grid.groups]
    rows = [row for group in grid.groups for row in group]
    if len(rows) > room:  # the blank lines go first, and then the last
        rows = [row for row in rows if any(row[1:])]
    hidden = len(rows) - (room - 1) if len(rows) > room else 0
    rows = rows[: len(rows) - hidden]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    if widths:
        widths[0] = min(widths[0] + 1, max(12, WIDTH - sum(width + 2 for width in widths[1:])))
    lines = []
    for row in rows:
        name = row[0] if any(row is heading for heading in headings) else f" {row[0]}"
        name = name if len(name) <= widths[0] else f"{name[: widths[0] - 10]}..{name[-8:]}"
        lines.append(
            "  ".join(cell.ljust(width) for cell, width in zip([name, *row[1:]], widths, strict=True)).rstrip()
        )
    return [*lines, f" ... and {hidden} more lines, in the report"] if hidden else lines
