"""The --analyse command, as the user sees it."""

from pathlib import Path
from statistics import fmean

from grammatike.bakeoff.models.engine import Engine
from grammatike.bakeoff.plan import Plan
from grammatike.bakeoff.results.analyses import save_analysis
from grammatike.bakeoff.results.costs import sentence_cost
from grammatike.bakeoff.results.rescoring import read_only_records
from grammatike.bakeoff.results.store import Store, file_name
from grammatike.bakeoff.running.analysing import analyse_sentences, best_row, engine_for
from grammatike.bakeoff.running.estimates import teacher_cost
from grammatike.bakeoff.running.recorded import RecordedRow, recorded_rows
from grammatike.bakeoff.running.scoring import fresh_program
from grammatike.data.drafts import Draft, as_conllu, as_gold_file
from grammatike.data.edited_text import Sentence, split_sentences
from grammatike.inputs import InputError, read_text

from .console import Console
from .dry_run import NOTHING_DONE, cost_words, teacher_or_missing
from .report.trees import trees_page

TEXT_LIMIT_MB = 5


def analyse_file(path: Path, plan: Plan, store: Store, dry_run: bool, console: Console) -> bool:
    """With the best of the rows that the plan selects, or with the teacher if it has none. True if nothing failed."""
    text = read_text(path, TEXT_LIMIT_MB)
    try:
        sentences = split_sentences(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    row = best_row(recorded_rows(plan, store, read_only_records(store))) if plan.candidates else None
    console.say(f"Analysing {len(sentences)} sentences of {path} with {row.record.key if row else 'the teacher'}.")
    if dry_run:
        console.say(_most_it_could_cost(sentences, row, plan, store), NOTHING_DONE)
        return True
    with store.locked():  # which shows, before any request, that the folder can be written
        engine = engine_for(row, plan.requests, store, sentences)
    program = row.program() if row else fresh_program(plan.instructions.text)
    with console.progress("analysing", len(sentences)) as progress:
        drafts = analyse_sentences(sentences, program, engine, progress)
    failed = [it for it in drafts if it.failure]
    console.say(*(f"  {it.sentence.slug}: not analysed: {it.failure}" for it in failed))
    doubtful = sum(bool(it.findings) for it in drafts)
    console.say(f"Analysed {len(drafts) - len(failed)} of {len(drafts)}; {doubtful} have faulty cells, left open as ?.")
    if len(failed) < len(drafts):
        _save(drafts, path, engine, row.record.stage if row else "baseline", store, console)
    return not failed


def _most_it_could_cost(sentences: list[Sentence], row: RecordedRow | None, plan: Plan, store: Store) -> str:
    count, words = len(sentences), fmean(len(sentence.passage.split()) for sentence in sentences)
    if row:
        return (
            f"At most {count} requests{cost_words(sentence_cost(row.record, words).times(count), row.record.at_once)}"
        )
    teacher, line = teacher_or_missing(plan, store)
    cost = teacher and cost_words(
        teacher_cost(teacher, read_only_records(store), words).times(count), teacher.concurrency
    )
    return f"{line}\nAt most {count} requests{cost or ''}"


def _save(drafts: list[Draft], text: Path, engine: Engine, stage: str, store: Store, console: Console) -> None:
    candidate = engine.client.candidate
    labelling = f"model-labelled by {candidate.model}, {stage}"
    page = trees_page(
        text.name,
        labelling,
        [it.analysis for it in drafts if it.analysis is not None],
        {it.sentence.slug: it.findings for it in drafts},
        [(it.sentence.slug, it.sentence.passage, it.failure) for it in drafts if it.failure],
    )
    contents = {".txt": as_gold_file(drafts, labelling).encode(), ".conllu": as_conllu(drafts).encode(), ".html": page}
    paths, is_numbered = save_analysis(store, f"{text.stem}_{file_name(candidate.label)}_{stage}", contents)
    console.say(*["An earlier file has been edited, so it is left as it is."] * is_numbered)
    console.say(*(f"Wrote {path}" for path in paths))
    console.say("Open the .html in a browser to see the trees, and the .txt in an editor to correct them.")
