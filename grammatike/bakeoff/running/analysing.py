"""Analysing a text with a recorded row, or the teacher, by the route that scored it."""

from pathlib import Path

import dspy

from grammatike import InputError, split_sentences, tokenize
from grammatike.data.drafts import Draft, draft
from grammatike.data.edited_text import Sentence
from grammatike.data.gold_file import MAX_TOKENS

from ..models import Engine, StageFailed, connect_teacher, load_environment
from ..plan import RequestOptions
from ..results import DEFAULT_OUT, REASONS, Key, Store, failure_of
from ..roster import TEACHER, Candidate
from .recorded import RecordedRow, best_row
from .scoring import answer_of, ask_about_each


def analyse_text(
    text: str, label: str, provider: str = "huggingface", stage: str | None = None, results: str | Path = DEFAULT_OUT
) -> list[Draft]:
    """Each sentence of the text, analysed by this label's best row of the results file, or by that of `stage`.

    Keys and addresses come from the environment or .env. Raises InputError if the row cannot be run.
    """
    load_environment(Path.cwd())
    store, sentences = Store(Path(results), []), split_sentences(text)
    records = [it for it in store.read_only_records() if it.key == (label, provider, stage or it.stage)]
    if not records:
        raise InputError(f"{results} has no scored row for {label} on {provider}. Run a stage first.")
    row = best_row([RecordedRow(Candidate(label, provider, record.model), record) for record in records])
    return analyse_sentences(sentences, row.program(), engine_for(row, RequestOptions(), store, sentences))


def engine_for(row: RecordedRow | None, options: RequestOptions, store: Store, sentences: list[Sentence]) -> Engine:
    """The row's, or with none the teacher's."""
    longest = max(len(tokenize(sentence.passage)) for sentence in sentences)
    try:
        if row:
            # In steps, so that a small edit to the text does not change the settings and so lose the kept answers.
            client = row.connect(options, store, min(MAX_TOKENS, -(-longest // 50) * 50))
            return Engine(client, row.journal(store, "analyse"), presses_on=True)
        client = connect_teacher(options, store.pins)
        client.prepare(0)
        # A journal of its own: otherwise --confirm would score the teacher on the very draft that became the gold.
        journal = store.lasting_journal(Key(client.candidate.label, TEACHER, "analyse"))
        return Engine(client, journal, presses_on=True)
    except StageFailed as failure:
        raise InputError(f"{row.record.key}: {failure}" if row else str(failure)) from None


def analyse_sentences(sentences: list[Sentence], program: dspy.Module, engine: Engine) -> list[Draft]:
    """A draft for every sentence. One that fails says why, and stops the others only if they would fail too."""

    def analyse(sentence: Sentence) -> Draft:
        if len(tokens := tokenize(sentence.passage)) > MAX_TOKENS:
            raise StageFailed(f"it has over {MAX_TOKENS} tokens; divide it with a stop")
        if (answer := answer_of(program, engine, passage=sentence.passage, tokens=tokens)) is None:
            engine.forget_last_reply()  # so that a rerun tries again
            raise StageFailed(REASONS[failure_of(engine.last_reply)])
        return draft(sentence, answer)

    outcomes = zip(sentences, ask_about_each(sentences, analyse, engine), strict=True)
    return [it if isinstance(it, Draft) else Draft(sentence, failure=str(it)) for sentence, it in outcomes]
