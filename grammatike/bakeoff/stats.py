"""What a handful of scores can and cannot show (docs/reading_scores.md).

A model can fail a sentence outright, and ten sentences often miss a rare failure. Student's t alone then
promises too much, so each limit that could flatter is worked out with one more sentence at the far extreme.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from statistics import NormalDist, fmean
from typing import Literal

FEWEST_SENTENCES = 6  # with fewer, even winning on every sentence happens by chance over 5% of the time
MOST_SENTENCES = 10_000
_Z_FOR_POWER = NormalDist().inv_cdf(0.8)


def t_quantile(degrees: int) -> float:
    """The 97.5% point of Student's t."""
    from scipy.special import stdtrit  # 30 MB, which only the leaderboard needs

    return float(stdtrit(degrees, 0.975))


@dataclass(frozen=True)
class Sample:
    size: int
    mean: float
    variance: float

    @classmethod
    def of(cls, values: Sequence[float]) -> Sample:
        mean = fmean(values)
        return cls(len(values), mean, sum((value - mean) ** 2 for value in values) / max(1, len(values) - 1))

    def including(self, value: float) -> Sample:
        size, distance = self.size + 1, value - self.mean
        squares = self.variance * (self.size - 1) + distance**2 * self.size / size
        return Sample(size, self.mean + distance / size, squares / self.size)

    def reach(self, spare: float = 0.0) -> float:
        """Half the width of the 95% interval, and `spare` standard errors more."""
        return (t_quantile(self.size - 1) + spare) * math.sqrt(self.variance / self.size)


def mean_interval(scores: Sequence[float]) -> tuple[float, float] | None:
    if len(scores) < FEWEST_SENTENCES:
        return None
    sample = Sample.of(scores)
    low, high = sample.including(0.0), sample.including(1.0)
    return max(0.0, low.mean - low.reach()), min(1.0, high.mean + high.reach())


@dataclass(frozen=True)
class Verdict:
    kind: Literal["as good", "ahead", "behind", "undecided"]
    difference: float
    sentences_needed: int | None = None  # when undecided; None if MOST_SENTENCES would not do
    is_tied: bool = field(default=False, compare=False)  # the same score on every sentence


def compare(scores: Sequence[float], reference: Sequence[float], margin: float | None = None) -> Verdict:
    """Sentence by sentence. With a margin, whether `scores` can stand in for `reference`; without, which is better."""
    differences = Sample.of([score - other for score, other in zip(scores, reference, strict=True)])
    a_failure = -fmean(reference)

    def decide(size: int, spare: float = 0.0) -> Literal["as good", "ahead", "behind"] | None:
        if size < FEWEST_SENTENCES:
            return None
        sample = replace(differences, size=size)
        cautious = sample.including(a_failure)
        is_apart = abs(sample.mean) > sample.reach(spare) + 1e-9
        if is_apart and sample.mean > 0:
            return "ahead"
        if margin is not None and cautious.mean - cautious.reach(spare) > -margin:
            return "as good"
        return "behind" if is_apart and sample.mean < -(margin or 0) else None

    is_tied = list(scores) == list(reference)
    if kind := decide(differences.size):
        return Verdict(kind, differences.mean, is_tied=is_tied)
    needed = _first_size(lambda size: decide(size, _Z_FOR_POWER), differences.size)
    return Verdict("undecided", differences.mean, needed, is_tied)


def _first_size(decides: Callable[[int], object], start: int) -> int | None:
    """The first round size that would settle it four times in five, if the differences stayed as they are."""
    sizes = (step * scale for scale in (10, 100, 1000) for step in (1, 1.5, 2, 3, 4, 5, 6, 8))
    return next((size for size in [*map(int, sizes), MOST_SENTENCES] if size > start and decides(size)), None)
