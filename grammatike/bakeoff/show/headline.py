"""The decision in a few sentences: which row to use, or else what to run next."""

import math
import shlex
from collections.abc import Iterator

from ..results import DEFAULT_OUT, Board, Key, Leaderboard, RunRecord, Standing, Store
from ..roster import STAGES
from ..split import BUILT_IN
from .verdicts import confirmation_words, figure

type Outcomes = dict[Key, str]  # each row's verdict against the teacher: the confirmed one, if it has one

COMMAND = "python model_bakeoff.py"
_COST = "(add --dry-run to see the cost first)"


def headline(leaderboard: Leaderboard, store: Store) -> list[str]:
    """The answer to the user's question, for the latest board: the choice first, then what it rests on."""
    names = ", ".join(str(row.key) for row in leaderboard.unscored)
    unscored = [f"No score yet, because of an error: {names}."] * bool(names)
    if not leaderboard.boards or not leaderboard.boards[0].candidates:
        return ["No candidate has scores with a run record yet.", *unscored]
    board = leaderboard.boards[0]
    mark = board.teacher and board.teacher.record.model  # a verdict against a former teacher decides nothing
    current = [it for it in leaderboard.confirmed if mark in (None, it.teacher_model)]
    outcomes: Outcomes = {it.key: it.test.outcome for it in current}
    for standing in board.candidates:
        outcomes.setdefault(standing.record.key, standing.against_teacher.kind if standing.against_teacher else "")
    good = [standing for standing in board.candidates if outcomes[standing.record.key] in ("ahead", "as good")]
    confirmed = [f"{it.key}, by --confirm: {confirmation_words(it)}" for it in leaderboard.confirmed]
    grounds = [*confirmed, *_optimizing(board), *unscored]
    if not good:
        return [_best_so_far(board), *grounds, *_next_step(board, outcomes, current, store)]
    choice = min(good, key=_expense) if any(standing.dollars is not None for standing in good) else good[0]
    use = command(store, *_selecting(choice.record, store), "--stages", choice.stage, "--analyse", "YOUR_TEXT.txt")
    return [_choice(choice, len(good), board, outcomes), *grounds, f"Next, put it to work {_COST}:", use]


def _expense(standing: Standing) -> list[float]:
    return [math.inf if value is None else value for value in (standing.dollars, standing.hours)]


def _choice(choice: Standing, good: int, board: Board, outcomes: Outcomes) -> str:
    is_ahead = outcomes[choice.record.key] == "ahead"
    claim = "ahead of the teacher" if is_ahead else f"as good as the teacher, within {choice.margin:g}"
    basis = "the best, as no price is known" if choice.dollars is None else "the cheapest of known price"
    rank = f" Of the {good} rows that are good enough, it is {basis}." * (good > 1)
    sides = (choice, "it"), (board.teacher, "the teacher")
    costs = "; ".join(f"{_thousand(standing)} by {who}" for standing, who in sides if standing and _thousand(standing))
    return f"The choice: {choice.name} is {claim}.{rank}" + (f" A thousand sentences: about {costs}." if costs else "")


def _thousand(standing: Standing) -> str:
    dollars, hours = figure(standing.dollars), figure(standing.hours)
    return " and ".join(filter(None, [dollars and f"${dollars}", hours and f"{hours} hours"]))


def _best_so_far(board: Board) -> str:
    best = board.candidates[0]
    teacher = f" The teacher, {board.teacher.label}, has {board.teacher.mean:.3f}." if board.teacher else ""
    return (
        f"No model is yet shown to be as good as the teacher. The best so far is {best.name}, with a mean of "
        f"{best.mean:.3f} and {best.wholly_right} of {len(best.scores)} sentences wholly right.{teacher}"
    )


def _optimizing(board: Board) -> Iterator[str]:
    gains = [(standing.gain, standing) for standing in board.candidates if standing.gain]
    if sure := [(gain, standing) for gain, standing in gains if gain.kind == "ahead"]:
        gain, most = max(sure, key=lambda pair: pair[0].difference)
        yield f"Optimizing helped in {len(sure)} of {len(gains)} rows, most in {most.name}: {gain.difference:+.3f}."
    elif gains:
        yield f"Optimizing is not shown to have helped: at best {max(it.difference for it, _ in gains):+.3f}."


def _next_step(board: Board, outcomes: Outcomes, confirmed: list[RunRecord], store: Store) -> Iterator[str]:
    best, scored = board.candidates[0], {standing.record.key for standing in board.standings}
    untried = [stage for stage in STAGES[1:] if (best.record.label, best.provider, stage) not in scored]
    undecided = [it for it in board.candidates if outcomes[it.record.key] in ("undecided", "open")]
    same_sentences = _held_out_flags(best.record, store)
    if undecided:
        row, flags = undecided[0].record, ["--confirm"]
        if earlier := next((it for it in confirmed if it.key == row.key), None):
            flags = ["--limit", str(max(1000, 3 * len(earlier.examples))), "--confirm", earlier.confirmed_on or ""]
        yield f"Next, settle {undecided[0].name} on real prose {_COST}:"
        yield command(store, *_selecting(row, store), "--stages", row.stage, *flags)
    elif board.teacher is None and not outcomes[best.record.key]:
        failing, absent = "Too many of the teacher's replies failed to judge by it", "The teacher has no score here"
        yield f"{failing if len(board.candidates) < len(board.standings) else absent}. Next, set the mark to reach:"
        yield command(store, "--only-teacher", *same_sentences)
    elif untried:
        yield f"Every row is behind the teacher. Next, try to close the best one's gap {_COST}:"
        yield command(store, *_selecting(best.record, store), "--stages", *untried, *same_sentences)
    else:
        yield "Every row is behind the teacher, even when optimized. Next, score a larger model."


def _held_out_flags(record: RunRecord, store: Store) -> list[str]:
    if record.held_out_id.startswith(BUILT_IN):
        return []
    source = store.held_out_source()
    return [*["--held-out", str(source)] * bool(source), "--limit", str(len(record.examples))]


def _selecting(record: RunRecord, store: Store) -> list[str]:
    is_listed = record.label in store.roster and record.provider != "embedded"
    which = ["--candidates", record.label] if is_listed else ["--model", record.model, "--label", record.label]
    return ["--provider", record.provider] * (record.provider != "huggingface") + which


def command(store: Store, *flags: str) -> str:
    out = ["--out", str(store.csv_path)] * (store.csv_path != DEFAULT_OUT)
    return f"{COMMAND} {shlex.join([*out, *flags])}"
