"""The report and the spreadsheet of sentences, from the standings."""

import difflib
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from grammatike.bakeoff.results import (
    Board,
    Leaderboard,
    RunRecord,
    Standing,
    Store,
    as_text,
    encode_csv,
    write_atomically,
)
from grammatike.bakeoff.roster import STAGES

from .. import summary, verdicts
from ..headline import COMMAND, headline
from . import accuracy
from .document import render
from .sentences import Sentences

# Ten models and the teacher on 500 sentences. Past that, each row keeps only its worst, so that the page opens quickly.
ANALYSES_SHOWN, FEWEST_PER_ROW = 5500, 10
_SCORES = ("score", "field_score", "relation_score", "vu_score")
_COSTS = ["seconds", "prompt_tokens", "output_tokens"]
_ROW = ["label", "provider", "stage"]
_COLUMNS = [*_ROW, "model", "slug", "construction", "passage", "outcome", *_SCORES, "mistakes", *_COSTS, "fingerprint"]


def write_report(store: Store, leaderboard: Leaderboard) -> None:
    import pandas as pd  # 30 MB, which only the report needs

    table = pd.DataFrame([row for board in leaderboard.boards for row in _sentence_rows(board)], columns=_COLUMNS)
    table = table.astype(dict.fromkeys(("mistakes", "prompt_tokens", "output_tokens"), "Int64"))
    rows = sum(len(board.standings) for board in leaderboard.boards)
    per_row = ANALYSES_SHOWN if len(table) <= ANALYSES_SHOWN else max(FEWEST_PER_ROW, ANALYSES_SHOWN // rows)
    page = render(
        "report.html",
        "sentences.js",
        title=f"Model bakeoff: {store.csv_path.name}",
        today=datetime.now().strftime("%d %B %Y").lstrip("0"),
        headline=[(line, line.startswith(COMMAND)) for line in headline(leaderboard, store)],
        leaderboard=leaderboard,
        sections=[(it, _by_model(it), _verdict_first(it), Sentences(it, per_row)) for it in leaderboard.boards],
        store=store,
        costs=table.groupby(_ROW)[_COSTS].mean().astype("Float64").to_dict("index"),
        per_row=per_row,
        instruction_changes=_instruction_changes,
        CostAxis=CostAxis,
        accuracy=accuracy,
        summary=summary,
        verdicts=verdicts,
    )
    write_atomically(store.report_path, page)
    texts = {column: table[column].map(as_text) for column in ("label", "model", "slug", "construction", "passage")}
    text = table.assign(**texts).to_csv(index=False, float_format="%.4f", lineterminator="\r\n")
    write_atomically(store.sentences_path, encode_csv(text))


def _sentence_rows(board: Board) -> Iterator[tuple[Any, ...]]:
    passages = {example.slug: example.passage for example in board.gold}
    for standing in board.standings:
        for result in standing.record.examples:
            yield (
                *(standing.label, standing.provider, standing.stage, standing.record.model),
                *(result.slug, result.construction, passages.get(result.slug, ""), result.outcome),
                *(getattr(result, score) for score in _SCORES),
                len(result.mistakes) if result.outcome == "scored" else None,
                *(getattr(result.reply, cost) for cost in _COSTS),
                "{held_out}-{instructions}-{scorer}".format(**dict(standing.record.fingerprint)),
            )


class CostAxis:
    """Costs differ a thousandfold, so the scale is of powers of ten, with a place of its own for nothing."""

    def __init__(self, costs: Sequence[float]) -> None:
        powers = [math.log10(cost) for cost in costs if cost > 0] or [0]
        self._low = math.floor(min(powers))
        self._high = max(self._low + 1, math.ceil(max(powers)))
        self._start = 0.15 if 0 in costs else 0
        self.ticks = [0.0] * (0 in costs) + [10.0**power for power in range(self._low, self._high + 1)]

    def place(self, cost: float) -> float:
        """From 0 to 1."""
        return cost and self._start + (1 - self._start) * (math.log10(cost) - self._low) / (self._high - self._low)


def _verdict_first(board: Board) -> list[verdicts.Column]:
    return sorted(verdicts.columns(board), key=lambda column: column.title != "against the teacher")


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
