"""Filling in the report's template."""

import difflib
from collections import defaultdict
from datetime import datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

from grammatike.bakeoff.results.records import ExampleResult, RunRecord
from grammatike.bakeoff.results.standings import Board, Leaderboard, Standing
from grammatike.bakeoff.results.store import Store, write_atomically
from grammatike.bakeoff.roster import STAGES
from grammatike.bakeoff.show import verdicts
from grammatike.bakeoff.show.console import harmless
from grammatike.bakeoff.show.summary import form_notes, optimizer_notes

from . import figures
from .word_by_word import word_by_word

# Past this many analyses in all, each row shows only its worst, so that the page stays quick to open.
ANALYSES_SHOWN = 2000
FEWEST_PER_ROW = 10
REPLY_CHARACTERS_SHOWN = 6000

_TEMPLATES = Environment(
    loader=PackageLoader(__package__, "."),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=StrictUndefined,
)
_TEMPLATES.filters["harmless"] = harmless
_PAGE, _SENTENCE_MACROS = map(_TEMPLATES.get_template, ("report.html", "sentences.html"))


def write_report(store: Store, leaderboard: Leaderboard) -> None:
    tables = [figures.sentence_table(board) for board in leaderboard.boards]
    rows = sum(len(board.standings) for board in leaderboard.boards)
    per_row = max(FEWEST_PER_ROW, ANALYSES_SHOWN // max(1, rows))
    sections = [
        {
            "board": board,
            "models": _by_model(board),
            "gold": {example.slug: example for example in board.gold},
            "constructions": board.standings[0].record.by_construction(),
            "costs": figures.cost_of_a_sentence(table),
        }
        for board, table in zip(leaderboard.boards, tables, strict=True)
    ]
    page = _PAGE.render(
        sentence_macros=_SENTENCE_MACROS,
        leaderboard=leaderboard,
        sections=sections,
        store=store,
        today=datetime.now().strftime("%d %B %Y").lstrip("0"),
        reply_limit=REPLY_CHARACTERS_SHOWN,
        shown=lambda record: _worst_first(record)[:per_row],
        confusions=figures.confusions,
        word_by_word=word_by_word,
        instruction_changes=_instruction_changes,
        optimizer_notes=optimizer_notes,
        form_notes=form_notes,
        verdicts=verdicts,
    )
    write_atomically(store.report_path, page.encode(errors="replace"))
    write_atomically(store.sentences_path, figures.sentences_csv(tables))


def _by_model(board: Board) -> list[list[Standing]]:
    """Each model's stages together, the best model first."""
    models = defaultdict(list)
    for standing in board.standings:
        models[standing.label, standing.provider].append(standing)
    return [sorted(stages, key=lambda standing: STAGES.index(standing.stage)) for stages in models.values()]


def _worst_first(record: RunRecord) -> list[ExampleResult]:
    return sorted(record.examples, key=lambda result: result.score)


def _instruction_changes(record: RunRecord) -> list[str]:
    """The lines removed (-) and added (+)."""
    before, after = ((text or "").splitlines() for text in (record.starting_instructions, record.instructions))
    return [line for line in list(difflib.unified_diff(before, after, n=0))[2:] if not line.startswith("@@")]
