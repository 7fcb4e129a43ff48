"""What to try next, so as to end on the cheapest good model in few requests (docs/choosing.md).

It goes up the price list, and spends on each model only as much as its gap to the teacher makes promising.
`python -m tests.benchmark policy` follows it through simulated worlds: run that after any change here.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..plan import CONFIRM_LIMIT
from .stats import GOOD, Verdict

BOTH = "both"  # the stage of a row with gepa's instructions and demos
LONG_CONFIRM_LIMIT = 1000
# How far beyond the margin a model may be, for a step to be worth its requests.
_CONFIRM_WITHIN = 0.05
_GEPA_WITHIN = 0.12
_DEMOS_WITHIN = 0.35
_CLEARLY_INSIDE = 0.005  # the margin, for more sentences to be likely to settle an open verdict
_HELD_BACK_BY_FORM = 0.2  # the share of rows or replies that are ill-formed
_DEMOS_COST = 1.3  # times the baseline's price, at the least
_SAVING_WORTH_A_STEP = 0.9  # for another row of the chosen model


class Expense(NamedTuple):
    """Any local model is cheaper than any hosted one. Among themselves, they are priced in hours."""

    is_hosted: bool
    amount: float

    def times(self, factor: float) -> Expense:
        return Expense(self.is_hosted, self.amount * factor)


@dataclass(frozen=True)
class Row:
    stage: str
    expense: Expense
    gap: float | None  # below the teacher
    verdict: Verdict | None
    ill_formed: float = 0.0
    confirmed_up_to: int = 0  # sentences


@dataclass
class Model:
    label: str
    provider: str
    expense: Expense  # of its cheapest row, or else estimated from its size
    rows: dict[str, Row] = field(default_factory=dict)
    failed: set[str] = field(default_factory=set)  # the stages that ended in an error

    def has_tried(self, stage: str) -> bool:
        return stage in self.rows or stage in self.failed


@dataclass(frozen=True)
class Step:
    action: Literal["screen", "teacher", "optimize", "confirm"]
    models: Sequence[Model]
    stage: str = "baseline"
    limit: int = CONFIRM_LIMIT


class Choice(NamedTuple):
    model: Model
    row: Row


def choose(models: Sequence[Model]) -> Choice | None:
    good = [Choice(model, row) for model in models for row in model.rows.values() if row.verdict in GOOD]
    return min(good, key=lambda it: (it.row.expense, it.row.gap or 0), default=None)


def next_step(models: Sequence[Model], choice: Choice | None, margin: float) -> Step | None:
    """Among one provider's models. None if nothing is left to try."""
    in_the_running = [it for it in models if choice is None or it.expense < choice.row.expense]
    in_the_running.sort(key=lambda model: model.expense)
    unscreened = [it for it in models if not it.rows and not it.has_tried("baseline")]
    if unscreened and unscreened[0].expense.is_hosted:  # all of them, since only that shows their prices
        return Step("screen", unscreened)
    for model in in_the_running:
        if model in unscreened:
            return Step("screen", [model])
        if any(row.gap is None for row in model.rows.values()):
            return Step("teacher", [model])
        if model.rows and (step := next(_steps_for(model, choice, margin), None)):
            return step
    return None


def _steps_for(model: Model, choice: Choice | None, margin: float) -> Iterator[Step]:
    """The cheapest first."""
    is_chosen = choice is not None and choice.model is model
    ceiling = choice and choice.row.expense.times(_SAVING_WORTH_A_STEP if is_chosen else 1)
    excess = {stage: (row.gap or 0) - margin for stage, row in model.rows.items()}
    open_rows = [it for it in model.rows.values() if it.verdict == "open" and not (ceiling and it.expense >= ceiling)]
    open_rows.sort(key=lambda row: excess[row.stage])
    unconfirmed = [row for row in open_rows if row.confirmed_up_to < CONFIRM_LIMIT]
    demos_could_pay = not is_chosen and not (ceiling and model.expense.times(_DEMOS_COST) >= ceiling)

    for row in unconfirmed:
        if excess[row.stage] <= 0:
            yield Step("confirm", [model], row.stage)
    is_held_back_by_form = any(row.ill_formed >= _HELD_BACK_BY_FORM for row in model.rows.values())
    demos_may_do = min(excess.values()) <= _DEMOS_WITHIN or is_held_back_by_form
    if demos_could_pay and demos_may_do and not model.has_tried("bootstrap"):
        yield Step("optimize", [model], "bootstrap")
    if is_chosen:
        return
    for row in unconfirmed:
        if excess[row.stage] <= _CONFIRM_WITHIN:
            yield Step("confirm", [model], row.stage)
    without_demos = excess.get("baseline", min(excess.values()))  # which is where gepa starts
    if without_demos <= _GEPA_WITHIN and not model.has_tried("gepa"):
        yield Step("optimize", [model], "gepa")
    if demos_could_pay and _both_helped(excess) and not model.has_tried(BOTH):
        yield Step("optimize", [model], BOTH)
    for row in open_rows:
        if excess[row.stage] < -_CLEARLY_INSIDE and row.confirmed_up_to < LONG_CONFIRM_LIMIT:
            yield Step("confirm", [model], row.stage, LONG_CONFIRM_LIMIT)


def _both_helped(excess: dict[str, float]) -> bool:
    stages = ("baseline", "gepa", "bootstrap")
    return all(stage in excess for stage in stages) and max(excess["gepa"], excess["bootstrap"]) < excess["baseline"]
