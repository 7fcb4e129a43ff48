"""Verdicts and estimates in words, the same wherever they are shown."""

from statistics import fmean

from ..decision import Confirmed, Cost
from ..models import usage_of
from ..results import mean_of, score_cells, share_scored

OUTDATED = "outdated"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def figure(value: float | None) -> str:
    """An estimate, to no more places than it deserves."""
    if not value:
        return "" if value is None else "0"
    if value >= 10:
        return f"{value:,.0f}"
    return f"{value:.2f}" if value >= 0.01 else "<0.01"


def cost_words(cost: Cost, at_once: int = 1) -> str:
    """Empty if nothing is known."""
    parts = []
    if cost.dollars:
        parts.append(f"${max(0.01, cost.dollars):,.2f}")
    if cost.seconds:
        seconds = cost.seconds / at_once
        parts.append(f"{seconds / 3600:.1f} hours" if seconds > 5400 else f"{max(1, round(seconds / 60))} min")
    return " and ".join(parts)


def verdict_words(verdict: str | None, margin: float) -> str:
    return {
        "ahead": "ahead of the teacher",
        "as good": f"as good as the teacher, within {margin:g}",
        "behind": f"behind the teacher, by more than {margin:g}",
    }.get(verdict or "", "still open")


def confirmation_words(confirmed: Confirmed) -> str:
    it = confirmed.confirmation
    low, high = confirmed.test.interval()
    tied = "" if any(it.differences) else ", tied on every one"
    return (
        f"{verdict_words(confirmed.test.verdict, confirmed.margin)}, after {counted(len(it.pairs), 'sentence')} "
        f"of {it.source_name}{tied}. "
        f"It scored {mean_of(it.ours):.3f} and the teacher, {it.teacher.model}, {mean_of(it.teachers):.3f}; "
        f"the difference is between {low:+.3f} and {high:+.3f}. "
        f"{share_scored(it.ours):.0%} of the words' relations were scored."
    )


def confirmed_cells(confirmed: Confirmed, verdict: str) -> dict[str, str]:
    """A row of the confirmed CSV: the usual 17 cells, and more."""
    it = confirmed.confirmation
    replies = [result.reply for result in it.ours]
    low, high = confirmed.test.interval()
    figures = {
        "teacher_mean": mean_of(it.teachers),
        "difference": fmean(it.differences),
        "low": low,
        "high": high,
        "share_scored": share_scored(it.ours),
    }
    return {
        **it.names,
        **score_cells(it.ours, sum(reply.seconds for reply in replies), usage_of(replies, None)),
        "verdict": verdict,
        "margin": f"{confirmed.margin:g}",
        **{name: f"{value:.4f}" for name, value in figures.items()},
        "teacher": it.teacher.model,
        "sentences": it.source_name,
    }
