"""The leaderboard, for the console."""

from collections.abc import Iterator

from grammatike.bakeoff.results.standings import Board, Leaderboard
from grammatike.bakeoff.results.store import Store

from .verdicts import columns, footnotes, headline


def leaderboard_lines(leaderboard: Leaderboard, store: Store) -> Iterator[str]:
    if leaderboard.confirmed:
        yield "\nConfirmed against the teacher"
        rows = [
            [
                it.record.name,
                it.test.outcome,
                f"{it.record.mean():.3f}",
                f"{it.record.teacher_mean:.3f}",
                str(len(it.record.examples)),
            ]
            for it in leaderboard.confirmed
        ]
        yield from _aligned([["row", "verdict", "mean", "teacher", "sentences"], *rows])
    for board in leaderboard.boards:
        if board is leaderboard.boards[0]:
            yield f"\nLeaderboard, on {board.held_out_name}"
        else:
            yield "\nNot comparable with the rows above: these answered other sentences"
        yield from _board_lines(board)
    if leaderboard.unrecorded:
        yield "\nRows with no run record, so with no interval and no comparison"
        yield from _aligned([[*row.key, row["mean"]] for row in leaderboard.unrecorded])
    if leaderboard.unscored:
        yield "\nRows with no scores"
        yield from _aligned([[*row.key, row["error"][:90]] for row in leaderboard.unscored])
    if leaderboard.boards:
        yield ""
        yield from headline(leaderboard, store)


def _board_lines(board: Board) -> Iterator[str]:
    used = columns(board)
    header = ["label", "provider", "stage", *(column.title for column in used)]
    rows = [
        [standing.label, standing.provider, standing.stage, *(column.cell(standing) for column in used)]
        for standing in board.standings
    ]
    yield from _aligned([header, *rows])
    yield from (f"  {note}" for note in footnotes(board))


def _aligned(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield (
            "  "
            + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).replace("\n", " ").rstrip()
        )
