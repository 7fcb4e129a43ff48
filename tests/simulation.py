"""How often the intervals cover and the verdicts err. `python -m tests.simulation` prints the manual's table."""

import random

from grammatike.bakeoff.stats import compare, mean_interval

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
        different += compare(scores(), first).kind != "undecided"
        as_good += true_mean > MARGIN and compare(scores(more_failing), first, MARGIN).kind == "as good"
    return covered / trials, different / trials, as_good / trials


if __name__ == "__main__":
    for name, model in MODELS.items():
        for size in 10, 300:
            print(f"| {name} | {size} |", " | ".join(f"{rate:.1%}" for rate in rates(model, size, 10_000)), "|")
