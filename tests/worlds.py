"""The advice, followed to its end in simulated worlds. `python -m tests.benchmark policy` prints the figures."""

import random
from dataclasses import dataclass, replace
from functools import cache
from statistics import fmean
from typing import NamedTuple

from grammatike.bakeoff.decision.policy import BOTH, Expense, Model, Row, choose, next_step
from grammatike.bakeoff.decision.sequential import SequentialTest
from grammatike.bakeoff.decision.stats import compare
from grammatike.bakeoff.plan import CONFIRM_LIMIT, GepaBudget

MARGIN = 0.05
TOO_CLOSE = 0.01  # to the margin, for even a thousand sentences to tell
TEACHERS_ERROR = 0.05
HELD_OUT = 10
GEPA_REQUESTS = GepaBudget.of(None, "light", 22).metric_calls + 20  # with the teacher's proposals
MOST_CLOSED = 0.6  # of a gap, by either optimizer
DEMOS_PRICE = 1.5  # times the baseline's
STAGES = ("baseline", "bootstrap", "gepa")


@dataclass
class Candidate:
    price: float
    gaps: dict[str, float]  # the true ones, by stage

    def price_at(self, stage):
        return self.price * (DEMOS_PRICE if stage in ("bootstrap", BOTH) else 1)


class World:
    """Ten models whose gaps shrink unevenly with price. Demos and gepa each close a random part of each."""

    def __init__(self, seed):
        self.seed = seed
        chance = random.Random(seed)
        best = chance.choice([-0.02, 0.0, 0.03, 0.08, 0.15, 0.3])
        self.candidates = {}
        price = 0.1
        for rank in range(10):
            price *= chance.uniform(1.15, 2.2)
            gap = min(0.9, max(-0.03, best + 0.75 * (1 - rank / 9) ** 1.5 * chance.lognormvariate(0, 0.4)))
            left_by_demos, left_by_gepa = (1 - chance.uniform(0, MOST_CLOSED) for _ in range(2))
            shares = {"baseline": 1, "bootstrap": left_by_demos, "gepa": left_by_gepa}
            shares[BOTH] = min(left_by_demos, left_by_gepa) * max(left_by_demos, left_by_gepa) ** 0.5
            self.candidates[str(rank)] = Candidate(price, {it: min(gap, gap * share) for it, share in shares.items()})
        self.scores = cache(self._scores)

    def _scores(self, label, stage, sentences):
        """Some sentences are harder for every model, and each model has its own luck."""
        error = TEACHERS_ERROR + (self.candidates[label].gaps[stage] if label else 0)
        hardness = random.Random(f"{self.seed} {sentences}")
        luck = random.Random(f"{self.seed} {label} {stage} {sentences}")
        count = HELD_OUT if sentences == "held out" else 1000
        spread = min(error, 1 - error)
        means = [error + spread * hardness.uniform(-0.6, 0.6) for _ in range(count)]
        return [1 - luck.betavariate(10 * mean, 10 * (1 - mean)) for mean in means]

    def confirm(self, label, stage, limit):
        test = SequentialTest(MARGIN)
        for ours, theirs in zip(self.scores(label, stage, "prose")[:limit], self.scores("", "", "prose"), strict=False):
            test.add(ours - theirs)
            if test.is_settled:
                break
        return test

    def cheapest_within(self, margin):
        """Of the rows that running everything would find."""
        rows = [(it.price_at(stage), label) for label, it in self.candidates.items() for stage in STAGES]
        stages = STAGES * len(self.candidates)
        good = [row for row, stage in zip(rows, stages, strict=True) if self.candidates[row[1]].gaps[stage] < margin]
        return min(good, default=None)


class Ending(NamedTuple):
    is_right: bool
    is_exactly_right: bool
    requests: int


def follow_the_advice(world):
    models = [Model(label, "huggingface", Expense(True, it.price)) for label, it in world.candidates.items()]
    requests = 0
    confirmed = {}
    has_teacher = False

    def score(model, stage):
        difference = compare(world.scores(model.label, stage, "held out"), world.scores("", "", "held out"), MARGIN)
        expense = Expense(True, world.candidates[model.label].price_at(stage))
        known = (-difference.mean, difference.verdict) if has_teacher else (None, None)
        model.rows[stage] = Row(stage, expense, *known)

    while step := next_step(models, choose(models), MARGIN):
        if step.action == "teacher":
            has_teacher = True
            requests += HELD_OUT
            for model in models:
                score(model, "baseline")
        elif step.action == "confirm":
            (model,) = step.models
            test = world.confirm(model.label, step.stage, step.limit)
            confirmed[model.label, step.stage] = len(test.differences)
            found = {"gap": -fmean(test.differences), "verdict": test.verdict, "confirmed_up_to": step.limit}
            model.rows[step.stage] = replace(model.rows[step.stage], **found)
        else:
            for model in step.models:
                requests += HELD_OUT + (GEPA_REQUESTS if step.stage == "gepa" else 0)
                score(model, step.stage)
    choice = choose(models)
    return _ending(world, choice and (choice.model.label, choice.row.stage), requests, confirmed)


def try_everything(world):
    tests = {(label, it): world.confirm(label, it, CONFIRM_LIMIT) for label in world.candidates for it in STAGES}
    good = [row for row, test in tests.items() if test.verdict in ("ahead", "as good")]
    choice = min(good, key=lambda row: world.candidates[row[0]].price_at(row[1]), default=None)
    requests = HELD_OUT + len(tests) * HELD_OUT + len(world.candidates) * GEPA_REQUESTS
    return _ending(world, choice, requests, {row: len(test.differences) for row, test in tests.items()})


def _ending(world, choice, requests, confirmed):
    """Right, if the choice is good and no cheaper model is. A row too close to the margin may count either way."""

    def is_right(tolerance):
        cheapest = world.cheapest_within(MARGIN - tolerance)
        if choice is None:
            return cheapest is None
        candidate = world.candidates[choice[0]]
        is_cheapest = cheapest is None or cheapest[1] == choice[0] or candidate.price_at(choice[1]) <= cheapest[0]
        return is_cheapest and candidate.gaps[choice[1]] < MARGIN + tolerance

    teachers = max(confirmed.values(), default=0)
    return Ending(is_right(TOO_CLOSE), is_right(0), requests + sum(confirmed.values()) + teachers)


def rates(way, seeds):
    endings = [way(World(seed)) for seed in seeds]
    return Ending(*(fmean(values) for values in zip(*endings, strict=True)))
