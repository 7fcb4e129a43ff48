"""The standings in words: the headline, and the leaderboard's columns for both the console and the report."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from grammatike.bakeoff.results.standings import Board, Leaderboard, Standing
from grammatike.bakeoff.stats import MOST_SENTENCES, Verdict


@dataclass(frozen=True)
class Column:
    title: str
    cell: Callable[[Standing], str]
    is_number: bool = True


def _needed(verdict: Verdict) -> str:
    return f"needs about {verdict.sentences_needed:,}" if verdict.sentences_needed else f"needs over {MOST_SENTENCES:,}"


def _gain_words(standing: Standing) -> str:
    if standing.gain is None:
        return ""
    return f"{standing.gain.difference:+.3f}" + ("?" if standing.gain.kind == "undecided" else "")


def _teacher_words(standing: Standing) -> str:
    verdict = standing.against_teacher
    if verdict is None:
        return ""
    if verdict.kind == "undecided":
        return f"too few sentences to tell ({_needed(verdict)})"
    if verdict.kind == "as good":
        return f"as good, within {standing.margin:g}"
    return f"behind by {-verdict.difference:.3f}"


def _ranking_words(standing: Standing) -> str:
    verdict = standing.against_next
    if verdict is None:
        return ""
    return f"too close to call ({_needed(verdict)} sentences)" if verdict.kind == "undecided" else verdict.kind


_COLUMNS = (
    Column("served by", lambda standing: standing.record.serving.provider or "", is_number=False),
    Column("mean", lambda standing: f"{standing.mean:.3f}"),
    Column("95% interval", lambda standing: "{:.2f} to {:.2f}".format(*standing.interval) if standing.interval else ""),
    Column("failed", lambda standing: str(standing.failed or "")),
    Column("gain", _gain_words),
    Column("gap closed", lambda standing: "" if standing.gap_closed is None else f"{standing.gap_closed:.0%}"),
    Column("against the teacher", _teacher_words, is_number=False),
    Column("against the next row", _ranking_words, is_number=False),
)


def columns(board: Board) -> list[Column]:
    """Those that some row has a value for."""
    return [column for column in _COLUMNS if any(map(column.cell, board.standings))]


def footnotes(board: Board) -> Iterator[str]:
    if board.floor is not None:
        yield f"The floor is {board.floor:.3f}: what echoing the tokens with no analysis scores."
    if any(standing.gain and standing.gain.kind == "undecided" for standing in board.standings):
        yield "A gain marked ? could be chance."
    for standing in board.standings:
        if standing.no_gain_because:
            yield f"No gain is shown for {standing.name}: {standing.no_gain_because}."


def headline(leaderboard: Leaderboard) -> list[str]:
    """The answer to the user's question, for the latest board."""
    if not leaderboard.boards or not leaderboard.boards[0].candidates:
        return ["No candidate has scores with a run record yet."]
    board = leaderboard.boards[0]
    best, *others = board.candidates
    ranking = f"The highest mean is {best.mean:.3f}, by {best.name}."
    if others:
        ranking += f" Against {others[0].name}, it is {_ranking_words(best)}."
    return [_against_teacher(board), ranking]


def _against_teacher(board: Board) -> str:
    if board.teacher is None:
        was_scored = len(board.candidates) < len(board.standings)
        reason = (
            "Too many of the teacher's replies failed to judge by it" if was_scored else "The teacher has no score here"
        )
        return f"{reason}. Run with --only-teacher to learn whether a model can replace it."
    kinds = defaultdict(list)
    for standing in board.candidates:
        kinds[standing.against_teacher and standing.against_teacher.kind].append(standing)
    teacher = f"the teacher, {board.teacher.label} ({board.teacher.mean:.3f})"
    if good := kinds["as good"]:
        others = f", and so are {len(good) - 1} more rows" if len(good) > 2 else f", and so is {good[-1].name}"
        return f"{good[0].name} is as good as {teacher}, within {good[0].margin:g}{others if len(good) > 1 else ''}."
    if open_rows := kinds["undecided"]:
        return (
            f"No model is yet shown to be as good as {teacher}. "
            f"For {open_rows[0].name} there are {_teacher_words(open_rows[0])}."
        )
    return f"Every model is behind {teacher}, the nearest by {board.teacher.mean - board.candidates[0].mean:.3f}."


def differences(leaderboard: Leaderboard, board: Board) -> str:
    """Why a board is not compared with the latest."""
    parts = {"held_out": "gold analyses", "instructions": "starting instructions", "metric": "metric"}
    latest = leaderboard.boards[0].fingerprint
    return " and ".join(
        words for part, words in parts.items() if getattr(board.fingerprint, part) != getattr(latest, part)
    )
