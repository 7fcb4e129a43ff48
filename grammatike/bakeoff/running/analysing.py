"""Analysing sentences with a recorded row, or the teacher, by the route that scored it."""

from contextlib import closing

import dspy

from grammatike import InputError, tokenize
from grammatike.data.drafts import Draft, draft
from grammatike.data.gold_file import MAX_TOKENS
from grammatike.data.sentence import Sentence
from grammatike.tables import Tokens

from ..models import ANALYSING, AnswererChanged, Client, Engine, Question, ReplyStore, StageFailed, Watcher
from ..plan import RequestOptions
from ..results import answer_in, why_it_failed
from .estimates import question_about
from .recorded import RESTORE_OR_RERUN, RecordedRow
from .scoring import answer_of, ask_about_each

_LENGTH_STEP = 50  # tokens. So a small edit to the text does not change the output limit.


def analyse_with_row(
    sentences: list[Sentence], row: RecordedRow, options: RequestOptions, watcher: Watcher
) -> list[Draft]:
    longest = max(len(tokenize(sentence.passage)) for sentence in sentences)
    longest = min(MAX_TOKENS, -(-longest // _LENGTH_STEP) * _LENGTH_STEP)
    try:
        return _analyse(sentences, row.program(), row.engine(ANALYSING, options, longest), watcher)
    except AnswererChanged as change:
        raise InputError(f"{change} {RESTORE_OR_RERUN}") from None
    except StageFailed as failure:
        raise InputError(f"{row.run.key}: {failure}") from None


def analyse_with_teacher(
    sentences: list[Sentence], program: dspy.Module, teacher: Client, replies: ReplyStore, watcher: Watcher
) -> list[Draft]:
    try:
        teacher.prepare(0)
        try:
            return _analyse(sentences, program, Engine(teacher, replies, ANALYSING), watcher)
        except AnswererChanged:  # its earlier answers are another model's
            return _analyse(sentences, program, Engine(teacher, replies, ANALYSING), watcher)
    except StageFailed as failure:
        raise InputError(str(failure)) from None


def _analyse(sentences: list[Sentence], program: dspy.Module, engine: Engine, watcher: Watcher) -> list[Draft]:
    """A draft for every sentence. One that fails says why, and stops the others only if they would fail too."""

    def analyse(sentence: Sentence) -> Draft:
        if sentence.problem:
            raise StageFailed(sentence.problem)
        tokens = tokenize(sentence.passage)
        likely = _likely_question(first, sentence.passage, tokens)
        if engine.kept(likely):  # DSPy would take as long as all the rest
            answer = answer_in(engine.ask(likely), tokens)
            watcher.answered()
        else:
            answer = answer_of(program, engine, passage=sentence.passage, tokens=tokens)
        if answer is None:
            engine.retire_last_reply()  # so that a rerun tries again
            raise StageFailed(why_it_failed(engine.last_reply))
        return draft(sentence, answer)

    first = question_about(program, sentences[0].passage)
    engine.watcher = watcher
    engine.goes_on_after_a_failure = True
    with closing(engine):
        outcomes = ask_about_each(sentences, analyse, engine)
    if isinstance(engine.failure, AnswererChanged):
        raise engine.failure
    pairs = zip(sentences, outcomes, strict=True)
    return [it if isinstance(it, Draft) else Draft(sentence, failure=str(it)) for sentence, it in pairs]


def _likely_question(other: Question, passage: str, tokens: Tokens) -> Question:
    """As DSPy would put it. It only serves to find a kept reply, so a wrong guess costs nothing."""
    *preamble, last = other.messages
    rest = last["content"].partition("</tokens>")[2]
    content = f"<passage>\n{passage}\n</passage>\n\n<tokens>\n{tokens}\n</tokens>{rest}"
    return Question([*preamble, last | {"content": content}])
