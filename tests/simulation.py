"""How often the intervals cover and the verdicts err. `python -m tests.simulation` prints the manual's table."""

import random

from grammatike.bakeoff.decision.sequential import SequentialTest
from grammatike.bakeoff.decision.stats import compare, mean_interval

MARGIN = 0.05
# A sentence's score is 0 with some chance of outright failure, and otherwise follows a beta law: (a, b, chance).
MODELS = {
    "middling": (6, 3, 0),
    "near perfect": (12, 0.4, 0),
    "strong, fails 1 reply in 10": (20, 1, 0.1),
    "fails half its replies": (6, 3, 0.5),
    "near zero": (0.3, 6, 0.3),
}


def rates(model, size, trials):
    """Coverage; equal models called different; a model just over the margin behind called as good."""
    a, b, failing = model
    chance = random.Random(size)
    true_mean = (1 - failing) * a / (a + b)
    # The hardest case to catch: all of the shortfall comes from rare outright failures.
    more_failing = min(1, MARGIN * 1.01 / true_mean)

    def scores(extra_failing=0):
        survives = (1 - failing) * (1 - extra_failing)
        return [chance.betavariate(a, b) * (chance.random() < survives) for _ in range(size)]

    covered = different = as_good = 0
    for _ in range(trials):
        first = scores()
        low, high = mean_interval(first)
        covered += low <= true_mean <= high
        different += compare(scores(), first).verdict != "open"
        as_good += true_mean > MARGIN and compare(scores(more_failing), first, MARGIN).verdict in ("as good", "ahead")
    return covered / trials, different / trials, as_good / trials


def sequential_rates(model, trials, limit=300):
    """False "as good", false "behind" and false "ahead", each where it is likeliest: just past its boundary.

    All of a shortfall comes from outright failures, which are the hardest to catch.
    """
    a, b, failing = model
    chance, true_mean = random.Random(1), (1 - failing) * a / (a + b)

    def score(extra_failing=0):
        return chance.betavariate(a, b) * (chance.random() < (1 - failing) * (1 - extra_failing))

    def rate(shortfall, outcomes):
        count = 0
        for _ in range(trials):
            test = SequentialTest(MARGIN)
            while not test.is_settled and len(test.differences) < limit:
                test.add(score(shortfall / true_mean) - score())
            count += test.verdict in outcomes
        return count / trials

    margin = min(MARGIN, true_mean)
    false_as_good = rate(margin * 1.001, ("as good", "ahead")) if true_mean > MARGIN else 0
    return false_as_good, rate(margin * 0.999, ("behind",)), rate(0, ("ahead",))


if __name__ == "__main__":
    for name, model in MODELS.items():
        for size in 10, 300:
            print(f"| {name} | {size} |", " | ".join(f"{rate:.1%}" for rate in rates(model, size, 10_000)), "|")
    for name, model in MODELS.items():
        print(f"| {name} |", " | ".join(f"{rate:.1%}" for rate in sequential_rates(model, 2000)), "|")
