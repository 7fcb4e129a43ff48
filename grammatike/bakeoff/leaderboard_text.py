"""The leaderboard, for the console."""

from collections.abc import Iterator

from .leaderboard import Board, Leaderboard, gain_words, ranking_words


def leaderboard_lines(leaderboard: Leaderboard) -> Iterator[str]:
    for board in leaderboard.boards:
        if board is leaderboard.boards[0]:
            yield f"\nLeaderboard, on {board.held_out_name}"
        else:
            yield f"\nNot comparable with the rows above: scored with different {leaderboard.differences(board)}"
        yield from _board_lines(leaderboard, board)
    if leaderboard.unrecorded:
        yield "\nRows with no run record, so with no interval and no comparison"
        yield from _aligned([[*row.key, row["mean"]] for row in leaderboard.unrecorded])
    if leaderboard.unscored:
        yield "\nRows with no scores"
        yield from _aligned([[*row.key, row["error"][:90]] for row in leaderboard.unscored])
    if leaderboard.boards:
        yield ""
        yield from leaderboard.verdict()


def _board_lines(leaderboard: Leaderboard, board: Board) -> Iterator[str]:
    header = [
        "label",
        "provider",
        "stage",
        "mean",
        "95% interval",
        "failed",
        "gain",
        "gap closed",
        "against the teacher",
        "against the next row",
    ]
    rows = [
        [
            standing.label,
            standing.provider,
            standing.stage,
            f"{standing.mean:.3f}",
            "{:.2f} to {:.2f}".format(*standing.interval) if standing.interval else "",
            str(standing.failed or ""),
            gain_words(standing.gain),
            "" if standing.gap_closed is None else f"{standing.gap_closed:.0%}",
            leaderboard.teacher_words(standing),
            ranking_words(standing.against_next),
        ]
        for standing in board.standings
    ]
    used = [column for column in range(len(header)) if any(row[column] for row in rows)]
    yield from _aligned([[row[column] for column in used] for row in [header, *rows]])
    if board.floor is not None:
        yield f"  The floor is {board.floor:.3f}: what echoing the tokens with no analysis scores."
    if any(standing.gain and standing.gain.kind == "undecided" for standing in board.standings):
        yield "  A gain marked ? could be chance."


def _aligned(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield (
            "  "
            + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).replace("\n", " ").rstrip()
        )
