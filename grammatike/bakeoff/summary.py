"""What the console says about a finished stage."""

from collections import defaultdict
from statistics import fmean

from .records import RunRecord, Usage


def stage_summary(record: RunRecord) -> list[str]:
    lines = list(record.notes)
    if record.error:
        lines += [f"{slug}: {reason}" for slug, reason in record.unanswered.items() if _is_news(reason, record)]
        lines.append(f"NO SCORES: {record.error}")
    else:
        lines += _scores(record)
    if record.usage.calls:
        resumed = f" ({record.usage.reused} kept from an earlier, unfinished run)" if record.usage.reused else ""
        lines.append(f"{record.elapsed_s:.1f} s; candidate: {_spending(record.usage)}{resumed}")
    for role, usage in record.teacher_usage.items():
        if usage.calls or usage.reused:
            reused = f" ({usage.reused} already bought)" if usage.reused else ""
            lines.append(f"teacher, for {role}: {_spending(usage)}{reused}")
    return [f"  {line}" for line in lines]


def _is_news(reason: str, record: RunRecord) -> bool:
    """A refusal is about the model, and is said once. A failure after retries is about its example."""
    return reason != record.error or reason.removeprefix("teacher: ").startswith("no answer")


def _scores(record: RunRecord) -> list[str]:
    by_construction = defaultdict(list)
    for example in record.examples:
        by_construction[example.construction].append(example.score)
    lines = [
        "mean {mean}  field_mean {field_mean}  relation_mean {relation_mean}  vu_mean {vu_mean}".format(**record.row())
    ]
    for construction, scores in by_construction.items():
        lines.append(
            f"  {construction:<28}{fmean(scores):.3f}" + (f"  ({len(scores)} sentences)" if len(scores) > 1 else "")
        )
    failed = record.failed_examples
    if failed:
        lines.append(f"{len(failed)} of {len(record.examples)} replies failed, and each counts as 0:")
    return lines + [f"  {example.slug}: {example.outcome}: {example.feedback}" for example in failed]


def _spending(usage: Usage) -> str:
    return f"{usage.calls} requests" + (f", ${usage.cost:.4f}" if usage.cost else "")
