"""Per-sentence facts as one table, and the summaries that are drawn from it."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from grammatike.bakeoff.results.spreadsheet import as_text, encode_csv
from grammatike.bakeoff.results.standings import Board

_SCORES = ("score", "field_score", "relation_score", "vu_score")
_COSTS = ("seconds", "prompt_tokens", "output_tokens")
_TEXTS = ("label", "model", "slug", "construction", "passage")
_ROW = ["label", "provider", "stage"]
_COLUMNS = [*_ROW, "model", "slug", "construction", "passage", "outcome", *_SCORES, "mistakes", *_COSTS, "fingerprint"]


class SentenceTable:
    """One row for each model, stage and sentence."""

    def __init__(self, boards: Sequence[Board]) -> None:
        import pandas as pd  # 30 MB, which only the report needs

        table = pd.DataFrame([row for board in boards for row in _rows(board)], columns=_COLUMNS)
        self._table = table.astype(dict.fromkeys(("mistakes", "prompt_tokens", "output_tokens"), "Int64"))

    def as_csv(self) -> bytes:
        texts = {column: self._table[column].map(as_text) for column in _TEXTS}
        return encode_csv(self._table.assign(**texts).to_csv(index=False, float_format="%.4f", lineterminator="\r\n"))

    def mean_costs(self) -> dict[Any, Any]:
        """Seconds and tokens by (label, provider, stage); None where the provider does not count."""
        return self._table.groupby(_ROW)[list(_COSTS)].mean().astype("Float64").to_dict("index")


def _rows(board: Board) -> Iterator[tuple[Any, ...]]:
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
