"""What a handful of scores can and cannot show (docs/reading_scores.md).

A model can fail a sentence outright, and ten sentences often miss a rare failure. Student's t alone then
promises too much, so each limit that could flatter is worked out with one more sentence at the far extreme.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

FEWEST_SENTENCES = 6  # with fewer, even winning on every sentence happens by chance over 5% of the time

# Above the other; less than the margin below it; more than the margin below it; not yet known.
type Verdict = Literal["ahead", "as good", "behind", "open"]
GOOD: tuple[Verdict, ...] = ("ahead", "as good")


def t_quantile(degrees: int) -> float:
    """The 97.5% point of Student's t."""
    from scipy.special import stdtrit  # 30 MB, which only the verdicts need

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
        size = self.size + 1
        distance = value - self.mean
        squares = self.variance * (self.size - 1) + distance**2 * self.size / size
        return Sample(size, self.mean + distance / size, squares / self.size)

    def reach(self) -> float:
        """Half the width of the 95% interval."""
        return t_quantile(self.size - 1) * math.sqrt(self.variance / self.size)


def mean_interval(scores: Sequence[float]) -> tuple[float, float] | None:
    if len(scores) < FEWEST_SENTENCES:
        return None
    sample = Sample.of(scores)
    low = sample.including(0.0)
    high = sample.including(1.0)
    return max(0.0, low.mean - low.reach()), min(1.0, high.mean + high.reach())


@dataclass(frozen=True)
class Difference:
    verdict: Verdict
    mean: float


def compare(scores: Sequence[float], reference: Sequence[float], margin: float | None = None) -> Difference:
    """Sentence by sentence. With a margin, whether `scores` can stand in for `reference`; without, which is better."""
    differences = Sample.of([score - other for score, other in zip(scores, reference, strict=True)])
    return Difference(_verdict(differences, fmean(reference), margin), differences.mean)


def _verdict(differences: Sample, reference_mean: float, margin: float | None) -> Verdict:
    if differences.size < FEWEST_SENTENCES:
        return "open"
    reach = differences.reach() + 1e-9
    with_a_failure = differences.including(-reference_mean)
    if differences.mean > reach:
        return "ahead"
    if margin is not None and with_a_failure.mean - with_a_failure.reach() > -margin:
        return "as good"
    return "behind" if differences.mean + reach < -(margin or 0) else "open"
