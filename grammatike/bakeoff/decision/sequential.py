"""When to stop: a test that may be looked at after every sentence (docs/confirming.md).

To test "the mean difference is at most m", bet on each difference being above m. If the claim is true the game is
fair at best, so the chance of ever multiplying one's stake by 1 / ALPHA is at most ALPHA (Ville's inequality).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from .stats import Verdict

ALPHA = 0.05
_MOST_STAKED = 0.95  # of one's wealth, on the worst difference that could come
_PRIOR = 0.25  # as if one sentence had gone our way already, so that the first bets are bold
_PROMISING = 2.5  # a wealth that seldom comes by chance


@dataclass
class _Bettor:
    """Bets that values between -1 and 1 lie above `claim`, as much as would have paid best so far."""

    claim: float
    wealth: float = 1.0
    has_won: bool = False
    _sum: float = _PRIOR
    _squares: float = _PRIOR

    def play(self, value: float) -> None:
        stake = min(max(0.0, self._sum / self._squares), _MOST_STAKED / max(1 + self.claim, 1e-3))
        gain = value - self.claim
        self.wealth *= 1 + stake * gain
        self._sum += gain
        self._squares += gain**2
        self.has_won |= self.wealth >= 1 / ALPHA


class SequentialTest:
    """Takes the candidate's score less the teacher's, sentence by sentence."""

    def __init__(self, margin: float, differences: Sequence[float] = ()) -> None:
        self.differences: list[float] = []
        self.verdict: Verdict = "open"
        self._margin = margin
        self._as_good = _Bettor(-margin)
        self._behind = _Bettor(margin)
        self._ahead = _Bettor(0)
        for difference in differences:
            self.add(difference)

    def add(self, difference: float) -> None:
        self.differences.append(difference)
        self._as_good.play(difference)
        self._ahead.play(difference)
        self._behind.play(-difference)
        if self.verdict != "behind" and self._as_good.has_won:
            self.verdict = "ahead" if self._ahead.has_won else "as good"
        elif self._behind.has_won:
            self.verdict = "behind"

    @property
    def is_settled(self) -> bool:
        """One that is as good, and well on its way to being ahead, is given the few more sentences that it takes."""
        return self.verdict != "open" and not (self.verdict == "as good" and self._ahead.wealth >= _PROMISING)

    def interval(self) -> tuple[float, float]:
        """Each limit on the mean difference holds with 95% confidence, wherever the test stopped."""
        mean = fmean(self.differences)
        low = min(mean, _lower_limit(self.differences))
        high = max(mean, -_lower_limit([-value for value in self.differences]))
        # The search for a limit is rough, and must not put back what the verdict has ruled out.
        if self.verdict == "behind":
            high = min(high, -self._margin)
            return min(low, high), high
        if self.verdict != "open":
            low = max(low, 0 if self.verdict == "ahead" else -self._margin)
        return low, max(low, high)


def _lower_limit(values: Sequence[float]) -> float:
    refuted = -1.0
    standing = 1.0
    for _ in range(12):
        bettor = _Bettor((refuted + standing) / 2)
        for value in values:
            bettor.play(value)
            if bettor.has_won:
                break
        refuted, standing = (bettor.claim, standing) if bettor.has_won else (refuted, bettor.claim)
    return refuted
