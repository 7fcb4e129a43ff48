"""What the console says about a finished stage, and about those that are left."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..models import Usage
from ..results import DemoSummary, GepaSummary, Replaced, RunRecord, Store
from ..roster import TEACHER

_EXCERPTS, _EXCERPT_LENGTH = 3, 160


def stage_summary(record: RunRecord, store: Store) -> list[str]:
    lines = [*serving_notes(record), *optimizer_notes(record)]
    if record.error:
        lines += [f"{slug}: {reason}" for slug, reason in record.unanswered.items()]
        lines.append(f"NO SCORES: {record.error}")
    else:
        lines += [*_scores(record), *form_notes(record), *_failures(record, store)]
    if record.usage.calls:
        resumed = f" ({record.usage.reused} kept from an earlier, unfinished run)" if record.usage.reused else ""
        who = TEACHER if record.provider == TEACHER else "candidate"
        lines.append(f"{record.elapsed_s:.1f} s; {who}: {_spending(record.usage)}{resumed}")
    for role, usage in record.teacher_usage.items():
        if usage.calls or usage.reused:
            reused = f" ({usage.reused} kept from before)" if usage.reused else ""
            lines.append(f"teacher, for {role}: {_spending(usage)}{reused}")
    return [f"  {line}" for line in lines]


def optimizer_notes(record: RunRecord) -> Iterator[str]:
    summary = record.optimizer
    if isinstance(summary, GepaSummary):
        yield (
            f"GEPA tried {summary.proposals} proposal{'s' * (summary.proposals != 1)} in {summary.metric_calls} of "
            f"{summary.budget} metric calls. On {summary.validation_size} training sentences the score went from "
            f"{summary.validation_start:.3f} to {summary.validation_best:.3f}."
        )
        if summary.validation_best == 1:
            yield "It stopped there, since nothing can beat a perfect score."
        if summary.ended_early:
            yield "It stopped early, since several proposals in a row had to be dropped."
        if not summary.improved:
            yield "No proposal beat the starting instructions, so this row scores them unchanged."
    elif isinstance(summary, DemoSummary):
        yield (
            f"Teacher's solutions: {summary.tried} tried, {summary.verified} verified, {summary.attached} attached, "
            f"beside {summary.labeled} demos from the gold set."
        )
        if not summary.improved:
            yield "No trial beat the starting prompt, so this row scores it unchanged."
        if summary.refused:
            yield f"The teacher refused {summary.refused} of the training sentences, which were passed over."
    for reason, count in summary.dropped.items() if summary else ():
        yield f"Dropped {count} of the teacher's proposals: {reason}."


def serving_notes(record: RunRecord) -> Iterator[str]:
    serving, asked = record.serving, record.model.partition("/")[2].partition(":")[0]
    name = f" as {serving.model}" if serving.model and serving.model.partition(":")[0] != asked else ""
    if serving.provider or name:
        yield f"Served by {serving.provider or record.address}{name}."
    for whose, cap in ("The", serving.output_cap), ("The teacher's", record.teacher_serving.output_cap):
        if cap:
            yield f"{whose} server allows less than our output limit, so that was lowered to {cap} tokens."


def _scores(record: RunRecord) -> Iterator[str]:
    yield "  ".join(f"{name} {cell}" for name, cell in record.row().items() if name.endswith("mean"))
    if record.share_scored < 1:
        yield f"{record.share_scored:.0%} of the words' relations are scored; the gold leaves the rest open."
    for name, construction in record.by_construction().items():
        read, failed = len(construction.scores), len(construction.failures)
        counts = [f"{read} sentences"] * (read > 1) + [f"{failed} failed"] * bool(failed)
        mean = f"{construction.mean:.3f}" if read else "-"
        yield f"  {name:<28}{mean:<5}" + f"  ({', '.join(counts)})" * bool(counts)


def form_notes(record: RunRecord) -> Iterator[str]:
    trouble = record.trouble()
    if trouble.ill_formed_rows or trouble.unknown_labels:
        yield (
            f"Trouble with form, not with Greek: {trouble.unknown_labels} of {trouble.labels} labels unknown, "
            f"{trouble.lost_rows} of {trouble.rows} rows lost or shifted, {trouble.dead_links} links to nowhere."
        )
    if count := sum(result.outcome == "scored" and not result.reply.text.strip() for result in record.examples):
        yield f"{count} answers came only in the reasoning field. They are scored, but DSPy alone would miss them."


def _failures(record: RunRecord, store: Store) -> Iterator[str]:
    if not (failed := record.failed_examples):
        return
    yield f"{len(failed)} of {len(record.examples)} replies failed, and each counts as 0:"
    for number, example in enumerate(failed):
        yield f"  {example.slug}: {example.outcome}: {example.feedback}"
        if number < _EXCERPTS and (text := " ".join(example.reply.answer_text.split())):
            yield f"    It begins: {text[:_EXCERPT_LENGTH]}"
    yield f"The whole replies are in {store.record_path(record.key)}"


def _spending(usage: Usage) -> str:
    estimate = f", about ${usage.estimated_cost:.4f}" if usage.estimated_cost else ""
    return f"{usage.calls} requests" + (f", ${usage.cost:.4f}" if usage.cost else estimate)


def what_was_replaced(replaced: Replaced) -> str:
    key, kept_at, mean, model = replaced
    what = f"the mean of {mean}, scored by {model}" if mean else "a saved program that was not its own"
    return f"  {key} replaces {what}. That is kept in {kept_at}"


def what_was_saved(record: RunRecord, store: Store) -> Iterator[str]:
    if record.program:
        yield f"  saved {store.program_path(record)}"
    elif record.error and (row := store.results_at_start.find(record.key)) and row.has_scores:
        yield "  The scores recorded earlier for this row are kept."


def stages_left(records: Sequence[RunRecord]) -> Iterator[str]:
    """How to run only what failed, if something else did not."""
    left = defaultdict(list)
    for record in records:
        if record.error:
            left[record.label, record.provider].append(record.stage)
    if left and not all(record.error for record in records):
        yield "\nThe same command would pay for the finished stages again. To run only the rest, narrow it to:"
        for (label, provider), stages in left.items():
            yield "  --only-teacher" if provider == TEACHER else f"  {label}: --stages {' '.join(stages)}"
