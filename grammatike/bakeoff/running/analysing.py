"""Analysing a text with a recorded row, or the teacher, by the route that scored it."""

from dataclasses import replace
from pathlib import Path

import dspy

from grammatike.bakeoff.models.client import Watcher
from grammatike.bakeoff.models.connect import connect_teacher
from grammatike.bakeoff.models.endpoints import load_environment
from grammatike.bakeoff.models.engine import Engine
from grammatike.bakeoff.models.failures import StageFailed
from grammatike.bakeoff.plan import RequestOptions
from grammatike.bakeoff.results.records import Key
from grammatike.bakeoff.results.rescoring import read_only_records, sentences_of
from grammatike.bakeoff.results.scores import REASONS, failure_of
from grammatike.bakeoff.results.store import DEFAULT_OUT, Store
from grammatike.bakeoff.roster import TEACHER, Candidate
from grammatike.data.drafts import Draft, draft
from grammatike.data.edited_text import Sentence, split_sentences
from grammatike.data.gold_file import MAX_TOKENS
from grammatike.inputs import InputError
from grammatike.tokenizer import tokenize

from .recorded import RecordedRow
from .scoring import answer_of, at_once


def analyse_text(
    text: str, label: str, provider: str = "huggingface", stage: str | None = None, results: str | Path = DEFAULT_OUT
) -> list[Draft]:
    """Each sentence of the text, analysed by this label's best row of the results file, or by that of `stage`.

    Keys and addresses come from the environment or .env. Raises InputError if the row cannot be run.
    """
    load_environment(Path.cwd())
    store, sentences = Store(Path(results), []), split_sentences(text)
    rows = [
        RecordedRow(Candidate(label, provider, record.model), record)
        for record in read_only_records(store)
        if record.key == (label, provider, stage or record.stage)
    ]
    if not rows:
        raise InputError(f"{results} has no scored row for {label} on {provider}. Run a stage first.")
    row = best_row(rows)
    return analyse_sentences(sentences, row.program(), engine_for(row, RequestOptions(), store, sentences), Watcher())


def best_row(rows: list[RecordedRow]) -> RecordedRow:
    """Of those that answered the same sentences as the latest."""
    latest = sentences_of(max(rows, key=lambda row: row.record.finished_at).record)
    best = max((row for row in rows if sentences_of(row.record) == latest), key=lambda row: row.record.mean())
    return replace(best, others=())


def engine_for(row: RecordedRow | None, options: RequestOptions, store: Store, sentences: list[Sentence]) -> Engine:
    """The row's, or with none the teacher's."""
    longest = max(len(tokenize(sentence.passage)) for sentence in sentences)
    try:
        if row:
            # In steps, so that a small edit to the text does not change the settings and so lose the kept answers.
            client = row.connect(options, store, min(MAX_TOKENS, -(-longest // 50) * 50))
            return Engine(client, row.journal(store, "analyse"))
        client = connect_teacher(options, store.pins)
        client.prepare(0)
        # A journal of its own: otherwise --confirm would score the teacher on the very draft that became the gold.
        return Engine(client, store.lasting_journal(Key(client.candidate.label, TEACHER, "analyse")))
    except StageFailed as failure:
        raise InputError(f"{row.record.key}: {failure}" if row else str(failure)) from None


def analyse_sentences(sentences: list[Sentence], program: dspy.Module, engine: Engine, watcher: Watcher) -> list[Draft]:
    """A draft for every sentence. One that fails says why, and stops the others only if they would fail too."""
    engine.watcher, engine.presses_on = watcher, True

    def analyse(sentence: Sentence) -> Draft:
        tokens = tokenize(sentence.passage)
        if len(tokens) > MAX_TOKENS:
            return Draft(sentence, failure=f"it has over {MAX_TOKENS} tokens; divide it with a stop")
        try:
            answer = answer_of(program, engine, passage=sentence.passage, tokens=tokens)
        except StageFailed as failure:
            return Draft(sentence, failure=str(failure))
        if answer is None:
            engine.forget_last_reply()  # so that a rerun tries again
            return Draft(sentence, failure=REASONS[failure_of(engine.last_reply)])
        return draft(sentence, answer)

    return at_once(analyse, sentences, engine.client.concurrency)
