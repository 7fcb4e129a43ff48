"""Filling in the report's template."""

import difflib
from collections import defaultdict
from datetime import datetime

from grammatike.bakeoff.results.records import RunRecord
from grammatike.bakeoff.results.standings import Board, Leaderboard, Standing
from grammatike.bakeoff.results.store import Store, write_atomically
from grammatike.bakeoff.roster import STAGES
from grammatike.bakeoff.show import summary, verdicts
from grammatike.bakeoff.show.headline import COMMAND, headline

from . import accuracy, figures
from .document import Document
from .sentences import Sentences

# Ten models and the teacher on 500 sentences. Past that, each row keeps only its worst, so that the page opens quickly.
ANALYSES_SHOWN, FEWEST_PER_ROW = 5500, 10
_PAGE = Document("sentences.js", "report.html", "board.html")


def write_report(store: Store, leaderboard: Leaderboard) -> None:
    table = figures.SentenceTable(leaderboard.boards)
    rows = [standing for board in leaderboard.boards for standing in board.standings]
    all_fit = sum(len(standing.scores) for standing in rows) <= ANALYSES_SHOWN
    per_row = ANALYSES_SHOWN if all_fit else max(FEWEST_PER_ROW, ANALYSES_SHOWN // len(rows))
    sections = [
        {
            "board": board,
            "models": _by_model(board),
            "columns": sorted(verdicts.columns(board), key=lambda column: column.title != "against the teacher"),
            "sentences": Sentences(board, per_row),
        }
        for board in leaderboard.boards
    ]
    page = _PAGE.render(
        title=f"Model bakeoff: {store.csv_path.name}",
        today=datetime.now().strftime("%d %B %Y").lstrip("0"),
        headline=[(line, line.startswith(COMMAND)) for line in headline(leaderboard, store)],
        leaderboard=leaderboard,
        sections=sections,
        store=store,
        costs=table.mean_costs(),
        per_row=per_row,
        instruction_changes=_instruction_changes,
        accuracy=accuracy,
        figures=figures,
        summary=summary,
        verdicts=verdicts,
    )
    write_atomically(store.report_path, page)
    write_atomically(store.sentences_path, table.as_csv())


def _by_model(board: Board) -> list[list[Standing]]:
    """Each model's stages together, the best model first."""
    models = defaultdict(list)
    for standing in board.standings:
        models[standing.label, standing.provider].append(standing)
    return [sorted(stages, key=lambda standing: STAGES.index(standing.stage)) for stages in models.values()]


def _instruction_changes(record: RunRecord) -> list[str]:
    """The lines removed (-) and added (+)."""
    before, after = ((text or "").splitlines() for text in (record.starting_instructions, record.instructions))
    return [line for line in list(difflib.unified_diff(before, after, n=0))[2:] if not line.startswith("@@")]
