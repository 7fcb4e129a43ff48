"""The decision in a few sentences: which row to use, or else what to run next."""

import math
import shlex
from collections.abc import Iterator

from grammatike.bakeoff.results.confirmations import Confirmation
from grammatike.bakeoff.results.records import Key, RunRecord
from grammatike.bakeoff.results.standings import Board, Leaderboard, Standing
from grammatike.bakeoff.results.store import DEFAULT_OUT, Store
from grammatike.bakeoff.roster import STAGES
from grammatike.bakeoff.split import BUILT_IN

from .verdicts import confirmation_words, figure

Outcomes = dict[Key, str]  # each row's verdict against the teacher: the confirmed one, if it has one

COMMAND = "python model_bakeoff.py"
_COST = "(add --dry-run to see the cost first)"
FAILING_TEACHER = "Too many of the teacher's replies failed to judge by it"


def headline(leaderboard: Leaderboard, store: Store) -> list[str]:
    """The answer to the user's question, for the latest board: the choice first, then what it rests on."""
    names = ", ".join(str(row.key) for row in leaderboard.unscored)
    unscored = [f"No score yet, because of an error: {names}."] * bool(names)
    if not leaderboard.boards or not leaderboard.boards[0].candidates:
        return ["No candidate has scores with a run record yet.", *unscored]
    board = leaderboard.boards[0]
    mark = board.teacher and board.teacher.record.model  # a verdict against a former teacher decides nothing
    current = [it for it in leaderboard.confirmed if mark in (None, it.record.teacher_model)]
    outcomes: Outcomes = {it.record.key: it.test.outcome for it in current}
    for standing in board.candidates:
        outcomes.setdefault(standing.record.key, standing.against_teacher.kind if standing.against_teacher else "")
    good = [standing for standing in board.candidates if outcomes[standing.record.key] in ("ahead", "as good")]
    confirmed = [f"{it.record.key}, by --confirm: {confirmation_words(it)}" for it in leaderboard.confirmed]
    if good:
        choice = _cheapest(good)
        use = command(store, *_selecting(choice.record, store), "--stages", choice.stage, "--analyse", "YOUR_TEXT.txt")
        verdict = _choice(choice, len(good), board, outcomes)
        return [verdict, *confirmed, *_optimizing(board), *unscored, f"Next, put it to work {_COST}:", use]
    return [
        _best_so_far(board),
        *confirmed,
        *_optimizing(board),
        *unscored,
        *_next_step(board, outcomes, current, store),
    ]


def _cheapest(good: list[Standing]) -> Standing:
    def expense(standing: Standing) -> tuple[float, ...]:
        return tuple(math.inf if value is None else value for value in (standing.dollars, standing.hours))

    return min(good, key=expense) if any(it.dollars is not None for it in good) else good[0]


def _choice(choice: Standing, good: int, board: Board, outcomes: Outcomes) -> str:
    is_ahead = outcomes[choice.record.key] == "ahead"
    claim = "ahead of the teacher" if is_ahead else f"as good as the teacher, within {choice.margin:g}"
    basis = "the best, as no price is known" if choice.dollars is None else "the cheapest of known price"
    rank = f" Of the {good} rows that are good enough, it is {basis}." * (good > 1)
    costs = [
        f"{_thousand(it)} by {who}"
        for it, who in ((choice, "it"), (board.teacher, "the teacher"))
        if it and _thousand(it)
    ]
    return f"The choice: {choice.name} is {claim}.{rank}" + f" A thousand sentences: about {'; '.join(costs)}." * bool(
        costs
    )


def _thousand(standing: Standing) -> str:
    dollars, hours = figure(standing.dollars), figure(standing.hours)
    return " and ".join(filter(None, [dollars and f"${dollars}", hours and f"{hours} hours"]))


def _best_so_far(board: Board) -> str:
    best = board.candidates[0]
    teacher = f" The teacher, {board.teacher.label}, has {board.teacher.mean:.3f}." if board.teacher else ""
    return (
        f"No model is yet shown to be as good as the teacher. The best so far is {best.name}, with a mean of "
        f"{best.mean:.3f} and {best.record.wholly_right} of {len(best.scores)} sentences wholly right.{teacher}"
    )


def _optimizing(board: Board) -> Iterator[str]:
    gains = [(standing.gain, standing) for standing in board.candidates if standing.gain]
    if sure := [(gain, standing) for gain, standing in gains if gain.kind == "ahead"]:
        gain, most = max(sure, key=lambda pair: pair[0].difference)
        yield f"Optimizing helped in {len(sure)} of {len(gains)} rows, most in {most.name}: {gain.difference:+.3f}."
    elif gains:
        yield f"Optimizing is not shown to have helped: at best {max(it.difference for it, _ in gains):+.3f}."


def _next_step(board: Board, outcomes: Outcomes, confirmed: list[Confirmation], store: Store) -> Iterator[str]:
    best, scored = board.candidates[0], {standing.record.key for standing in board.standings}
    untried = [stage for stage in STAGES[1:] if (best.record.label, best.provider, stage) not in scored]
    undecided = [it for it in board.candidates if outcomes[it.record.key] in ("undecided", "open")]
    same_sentences = _held_out_flags(best.record, store)
    if undecided:
        row, flags = undecided[0].record, ["--confirm"]
        if earlier := next((it.record for it in confirmed if it.record.key == row.key), None):
            flags = ["--limit", str(max(1000, 3 * len(earlier.examples))), "--confirm", earlier.confirmed_on or ""]
        yield f"Next, settle {undecided[0].name} on real prose {_COST}:"
        yield command(store, *_selecting(row, store), "--stages", row.stage, *flags)
    elif board.teacher is None and not outcomes[best.record.key]:
        failed = len(board.candidates) < len(board.standings)
        yield f"{FAILING_TEACHER if failed else 'The teacher has no score here'}. Next, set the mark to reach:"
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
