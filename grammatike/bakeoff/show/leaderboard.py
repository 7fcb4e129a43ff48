"""How every run ends: the leaderboard on the console, and the report beside the results file."""

import textwrap
from collections.abc import Iterator

from grammatike import InputError

from ..results import Board, Leaderboard, Store, build_leaderboard
from ..split import Source
from .console import Console
from .headline import COMMAND, headline
from .report.page import write_report
from .verdicts import columns, footnotes, mismatches

WIDTH = 100
_WIDEST_NAME = 56


def publish(store: Store, gold: Source, margin: float, console: Console) -> bool:
    """True if the report is up to date."""
    try:
        with store.locked():  # or a slower invocation could replace a newer report
            leaderboard = build_leaderboard(store, gold, margin)
            console.say(*_lines(leaderboard, store))
            write_report(store, leaderboard)
    except (InputError, OSError) as error:
        console.say(f"The report could not be refreshed: {error}", "Close it if it is open, then run --report.")
        return False
    console.say(f"\nResults: {store.csv_path}", f"Report:  {store.report_path}")
    if leaderboard.confirmed:
        console.say(f"Confirmed: {store.confirmed.csv_path}")
    return True


def _lines(leaderboard: Leaderboard, store: Store) -> Iterator[str]:
    if leaderboard.confirmed:
        yield "\nConfirmed against the teacher"
        rows = [
            [str(it.key), it.test.outcome, f"{it.mean():.3f}", f"{it.teacher_mean:.3f}", str(len(it.examples))]
            for it in leaderboard.confirmed
        ]
        yield from _tables([["row", "verdict", "mean", "teacher", "sentences"], *rows])
        yield "  These verdicts overrule those in the leaderboard below."
    for board in leaderboard.boards:
        if board is leaderboard.boards[0]:
            yield from ["", _wrapped(f"Leaderboard, on {board.held_out_name}")]
        else:
            yield "\nNot comparable with the rows above: these answered other sentences"
        yield from _board_lines(board)
    for title, listed, column in (
        ("Rows with no run record, so with no interval and no comparison", leaderboard.unrecorded, "mean"),
        ("Rows with no scores", leaderboard.unscored, "error"),
    ):
        if listed:
            yield f"\n{title}"
            yield from _tables([[str(row.key), row[column]] for row in listed])
    decision = headline(leaderboard, store) if leaderboard.boards else []
    for paragraph in filter(None, [list(mismatches(leaderboard, str(store.csv_path))), decision]):
        yield ""
        yield from (f"  {line}" if line.startswith(COMMAND) else _wrapped(line) for line in paragraph)


def _board_lines(board: Board) -> Iterator[str]:
    used = columns(board)
    rows = [[standing.name, *(column.cell(standing) for column in used)] for standing in board.standings]
    yield from _tables([["row", *(column.title for column in used)], *rows])
    yield from (_wrapped(f"  {note}") for note in footnotes(board))


def _wrapped(text: str) -> str:
    return textwrap.fill(text, WIDTH, subsequent_indent=" " * 6, break_on_hyphens=False)


def _tables(rows: list[list[str]]) -> Iterator[str]:
    """As many tables as it takes to fit the width, each beginning with the first column."""
    names, *others = ([" ".join(cell.split()) for cell in column] for column in zip(*rows, strict=True))
    names = _padded([name if len(name) <= _WIDEST_NAME else f"{name[: _WIDEST_NAME - 3]}..." for name in names])
    room = WIDTH - 2 - len(names[0])
    tables: list[list[list[str]]] = []
    for column in map(_padded, others):
        if not tables or sum(len(other[0]) + 2 for other in [*tables[-1], column]) > room:
            tables.append([])
        tables[-1].append(column)
    for table in tables:
        yield from [""] * (table is not tables[0])
        for name, *cells in zip(names, *table, strict=True):
            if table is tables[0] or "".join(cells).strip():
                yield _wrapped("  ".join(["", name, *cells]).rstrip())


def _padded(column: list[str]) -> list[str]:
    width = max(map(len, column))
    return [cell.ljust(width) for cell in column]
