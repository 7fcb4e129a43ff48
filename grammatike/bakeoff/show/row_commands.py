"""The commands that put a recorded row to work, --confirm and --analyse, as the user sees them."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean

from grammatike import split_sentences
from grammatike.data.drafts import Draft, as_conllu, as_gold_file
from grammatike.inputs import read_text
from grammatike.scheme import settled_words
from grammatike.treebank import gorman

from ..models import Engine, connect_teacher
from ..plan import Plan
from ..results import REAL_SENTENCE_WORDS, Metric, Store, file_name, require_writable, write_unless_edited
from ..roster import Candidate
from ..running import Confirmer, RecordedRow, analyse_sentences, best_row, engine_for, fresh_program, recorded_rows
from ..split import read_source
from .console import Console
from .dry_run import NOTHING_DONE, describe_rows, describe_teacher
from .report.document import trees_page
from .summary import form_notes, serving_notes
from .verdicts import confirmation_words

TEXT_LIMIT_MB = 5


def confirm_rows(path: Path | None, limit: int, plan: Plan, store: Store, metric: Metric, console: Console) -> bool:
    """On the user's own sentences, or else Gorman's. True if every row has a verdict, or an interval."""
    rows = recorded_rows(plan, store, store.read_only_records())
    client = connect_teacher(plan.requests, store.pins)  # checked before a download
    require_writable(store.confirmed.csv_path)
    store.confirmed.results()
    if path is None:
        console.say(gorman.CREDIT)
        with console.progress("fetching", len(gorman.SHA256)) as progress:
            path = gorman.fetch(progress.answered)
    source, teacher = read_source(path), Engine(client, store.teacher_answers(), presses_on=True)
    console.say(*source.notes)
    confirm = partial(_confirm_row, Confirmer(plan, source, limit, teacher, store, metric))
    outcomes = console.in_jobs(confirm, rows, plan.jobs)
    teacher.close()
    console.say(f"\n{teacher.usage(count_reused=False).calls} new requests to the teacher, for all rows.")
    return all(outcomes)


def _confirm_row(confirmer: Confirmer, row: RecordedRow, console: Console) -> bool:
    console.say(f"\n{row.record.key}, against the teacher: {row.record.model}")
    record = confirmer.confirm(row, console.progress)
    if record.error:
        console.say(f"  NO VERDICT: {record.error}")
        return False
    failed = [f"{result.slug}: {result.outcome}: {result.feedback}" for result in record.failed_examples]
    requests = f"{record.usage.calls - record.usage.reused} new requests to the candidate."
    lines = [*serving_notes(record), *failed, *form_notes(record), confirmation_words(record), requests]
    console.say(*(f"  {line}" for line in lines))
    return True


def describe_confirming(path: Path | None, limit: int, plan: Plan, store: Store) -> Iterator[str]:
    records, count, words = store.read_only_records(), limit, float(REAL_SENTENCE_WORDS)
    rows = recorded_rows(plan, store, records)
    if path:
        examples = read_source(path).examples
        count, words = min(count, len(examples)), fmean([settled_words(it)[1] for it in examples] or [words])
    elif not gorman.is_fetched():
        yield f"It would first fetch Gorman's {len(gorman.SHA256)} files, 11 MB, into {gorman.cache_folder()}."
    yield from [*describe_rows(rows, count, words), *describe_teacher(plan, store, records, count, words)]
    yield f"Most rows are settled far sooner. {NOTHING_DONE}"


def analyse_file(path: Path, plan: Plan, store: Store, dry_run: bool, console: Console) -> bool:
    """With the best of the rows that the plan selects, or with the teacher if it has none. True if nothing failed."""
    sentences = split_sentences(read_text(path, TEXT_LIMIT_MB), str(path))
    row = best_row(recorded_rows(plan, store, store.read_only_records())) if plan.candidates else None
    console.say(f"Analysing {len(sentences)} sentences of {path} with {row.record.key if row else 'the teacher'}.")
    if dry_run:
        size = len(sentences), fmean(len(sentence.passage.split()) for sentence in sentences)
        most = describe_rows([row], *size) if row else describe_teacher(plan, store, store.read_only_records(), *size)
        console.say(*most, NOTHING_DONE)
        return True
    with store.locked():  # which shows, before any request, that the folder can be written
        engine = engine_for(row, plan.requests, store, sentences)
    with console.progress("analysing", len(sentences)) as progress:
        engine.watcher = progress
        drafts = analyse_sentences(sentences, row.program() if row else fresh_program(plan.instructions.text), engine)
    failed, doubtful = [it for it in drafts if it.failure], sum(bool(it.findings) for it in drafts)
    console.say(*(f"  {it.sentence.slug}: not analysed: {it.failure}" for it in failed))
    console.say(f"Analysed {len(drafts) - len(failed)} of {len(drafts)}; {doubtful} have faulty cells, left open as ?.")
    if len(failed) < len(drafts):
        console.say(*_save(drafts, path, engine.client.candidate, row.record.stage if row else "baseline", store))
    return not failed


def _save(drafts: list[Draft], text: Path, candidate: Candidate, stage: str, store: Store) -> Iterator[str]:
    labelling = f"model-labelled by {candidate.model}, {stage}"
    contents = {".txt": as_gold_file(drafts, labelling).encode(), ".conllu": as_conllu(drafts).encode()}
    contents[".html"] = trees_page(text.name, labelling, drafts)
    wanted = store.csv_path.with_name(f"{text.stem}_{file_name(candidate.label)}_{stage}")
    with store.locked():
        stem = write_unless_edited(wanted, contents, store.folder / "analyses.txt")
    if stem != wanted:
        yield "An earlier file has been edited, so it is left as it is."
    yield from (f"Wrote {stem}{suffix}" for suffix in contents)
    yield "Open the .html in a browser to see the trees, and the .txt in an editor to correct them."
