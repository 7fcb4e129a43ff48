"""What the console says about a finished stage, and about those that are left."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..decision import Confirmed
from ..models import Usage, what_changed
from ..results import (
    DemoSummary,
    ExampleResult,
    GepaSummary,
    Replaced,
    ReplacedProgram,
    ReplacedScores,
    ResultsFolder,
    ResultsTable,
    Run,
    RunSummary,
    by_construction,
    failures,
    share_scored,
    total_trouble,
)
from ..roster import TEACHER
from ..running import Confirming
from .words import confirmation_words, counted

_EXCERPTS = 3
_EXCERPT_LENGTH = 160


def stage_summary(run: Run, folder: ResultsFolder) -> list[str]:
    lines = [*_beginning_again(run.began_again_because), *serving_notes(run), *optimizer_notes(run)]
    if run.error:
        lines += [f"{slug}: {reason}" for slug, reason in run.unanswered.items()]
        lines.append(f"NO SCORES: {run.error}")
    else:
        lines += [*_scores(run), *form_notes(run.examples), *_failures(run.examples)]
        if failures(run.examples):
            lines.append(f"The whole replies are in {folder.record_path(run.key)}")
    if run.usage.calls:
        resumed = f" ({run.usage.reused} kept from an earlier, unfinished run)" if run.usage.reused else ""
        who = TEACHER if run.provider == TEACHER else "candidate"
        lines.append(f"{run.elapsed_s:.1f} s; {who}: {_spending(run.usage)}{resumed}")
    for role, usage in run.teacher_usage.items():
        if usage.calls:
            reused = f" ({usage.reused} kept from before)" if usage.reused else ""
            lines.append(f"teacher, for {role}: {_spending(usage)}{reused}")
    return [f"  {line}" for line in lines]


def confirming_summary(done: Confirming, margin: float) -> list[str]:
    results = [pair.ours for pair in done.added]
    lines = [
        *_beginning_again(done.began_again_because),
        *(f"{result.slug}: {result.outcome}: {result.feedback}" for result in failures(results)),
        *(f"Passed over, since the teacher failed, {line}" for line in done.passed_over),
        *form_notes(results),
        confirmation_words(Confirmed(done.confirmation, margin)),
    ]
    if done.new_requests:
        lines.append(f"{counted(done.new_requests, 'new request')} to the candidate.")
    return [f"  {line}" for line in lines]


def _beginning_again(change: str | None) -> Iterator[str]:
    if change:
        yield f"{change} So its earlier replies are not used."


def optimizer_notes(run: Run) -> Iterator[str]:
    summary = run.optimizer
    if isinstance(summary, GepaSummary):
        yield (
            f"GEPA tried {counted(summary.proposals, 'proposal')} in {summary.metric_calls} of "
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
        if summary.tried:
            counts = f"{summary.tried} tried, {summary.verified} verified, {summary.attached} attached"
            yield f"Teacher's solutions: {counts}."
        if summary.labeled:
            yield f"{counted(summary.labeled, 'demo')} from the gold set."
        if not summary.improved:
            yield "No trial beat the starting prompt, so this row scores it unchanged."
        if summary.refused:
            why = f" ({', '.join(summary.refusal_categories)})" if summary.refusal_categories else ""
            yield f"The teacher refused {summary.refused} of the training sentences{why}, which were passed over."
    for reason, count in summary.dropped.items() if summary else ():
        yield f"Dropped {count} of the teacher's proposals: {reason}."


def serving_notes(run: Run) -> Iterator[str]:
    serving = run.serving
    asked = run.model.partition("/")[2].partition(":")[0]
    name = f" as {serving.model}" if serving.model and serving.model.partition(":")[0] != asked else ""
    if serving.provider or name:
        yield f"Served by {serving.provider or run.address}{name}."
    for whose, cap in ("The", serving.output_cap), ("The teacher's", run.teacher_serving.output_cap):
        if cap:
            yield f"{whose} server allows less than our output limit, so that was lowered to {cap} tokens."


def _scores(run: Run) -> Iterator[str]:
    yield "  ".join(f"{name} {cell or '-'}" for name, cell in run.row().items() if name.endswith("mean"))
    if (share := share_scored(run.examples)) < 1:
        yield f"{share:.0%} of the words' relations are scored; the gold leaves the rest open."
    for name, construction in by_construction(run.examples).items():
        counts = []
        if len(construction.scores) > 1:
            counts.append(f"{len(construction.scores)} sentences")
        if construction.failures:
            counts.append(f"{len(construction.failures)} failed")
        mean = "-" if construction.mean is None else f"{construction.mean:.3f}"
        yield f"  {name:<28}{mean:<5}" + (f"  ({', '.join(counts)})" if counts else "")


def form_notes(results: Sequence[ExampleResult]) -> Iterator[str]:
    trouble = total_trouble(results)
    counts = {
        f"of {trouble.labels} labels unknown": trouble.unknown_labels,
        f"of {trouble.rows} rows lost or shifted": trouble.lost_rows,
        "links to nowhere": trouble.dead_links,
    }
    if found := [f"{count} {what}" for what, count in counts.items() if count]:
        yield f"Trouble with form, not with Greek: {', '.join(found)}."
    if count := sum(result.outcome == "scored" and not result.reply.text.strip() for result in results):
        yield f"{count} answers came only in the reasoning field. They are scored, but DSPy alone would miss them."


def _failures(results: Sequence[ExampleResult]) -> Iterator[str]:
    if not (failed := failures(results)):
        return
    yield f"{len(failed)} of {len(results)} replies failed, and each counts as 0:"
    for number, example in enumerate(failed):
        yield f"  {example.slug}: {example.outcome}: {example.feedback}"
        if number < _EXCERPTS and (text := " ".join(example.reply.answer_text.split())):
            yield f"    It begins: {text[:_EXCERPT_LENGTH]}"


def _spending(usage: Usage) -> str:
    estimate = f", about ${usage.estimated_cost:.4f}" if usage.estimated_cost else ""
    return f"{usage.calls} requests" + (f", ${usage.cost:.4f}" if usage.cost else estimate)


def what_was_replaced(replaced: Replaced) -> Iterator[str]:
    key = replaced.run.key
    if isinstance(replaced, ReplacedProgram):
        yield f"  {key} replaces a saved program that was not its own. That is kept in {replaced.kept_at}"
        return
    what = f"the mean of {replaced.mean}, scored by {replaced.model}"
    yield f"  {key} replaces {what}. That is kept in {replaced.kept_at}"
    yield from _how_it_differs(replaced)


def _how_it_differs(replaced: ReplacedScores) -> Iterator[str]:
    run = replaced.run
    if not (earlier := replaced.earlier):
        return
    if earlier.model == run.model and (change := what_changed(earlier.answerer, run.answerer)):
        yield f"  That was another answerer: {change}."
    is_own_wording = earlier.instructions_file or run.instructions_file
    if is_own_wording and earlier.fingerprint.instructions != run.fingerprint.instructions:
        old, new = (it.instructions_file or "the stock instructions" for it in (earlier, run))
        yield f"  That started from {old}, and this from {new}. To keep both, give --label NAME with --instructions."


def what_was_saved(run: Run, folder: ResultsFolder, results_before: ResultsTable) -> Iterator[str]:
    if run.program:
        yield f"  saved {folder.program_path(run)}"
    elif run.error and (row := results_before.find(run.key)) and row.has_scores:
        yield "  The scores recorded earlier for this row are kept."


def stages_left(runs: Sequence[RunSummary]) -> Iterator[str]:
    """How to run only what failed, if something else did not."""
    left = defaultdict(list)
    for run in runs:
        if run.error:
            left[run.label, run.provider].append(run.stage)
    if left and not all(run.error for run in runs):
        yield "\nThe same command would pay for the finished stages again. To run only the rest, narrow it to:"
        for (label, provider), stages in left.items():
            yield "  --only-teacher" if provider == TEACHER else f"  {label}: --stages {' '.join(stages)}"
