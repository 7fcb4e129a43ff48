"""Per-sentence facts as one table, and the summaries that are drawn from it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from grammatike.bakeoff.results.spreadsheet import as_text, encode_csv
from grammatike.bakeoff.results.standings import Board, Standing

_SCORES = ("score", "field_score", "relation_score", "vu_score")
_COSTS = ("seconds", "prompt_tokens", "output_tokens")
_ROW = ["label", "provider", "stage"]
_COLUMNS = [*_ROW, "model", "slug", "construction", "passage", "outcome", *_SCORES, "mistakes", *_COSTS, "fingerprint"]
_CONFUSABLE = ("relation", "syntactic_type", "semantic_type", "tokentype")
CONFUSIONS_SHOWN = 12


def sentence_table(board: Board) -> pd.DataFrame:
    """One row for each model, stage and sentence."""
    passages = {example.slug: example.passage for example in board.gold}
    rows = [
        (
            *(standing.label, standing.provider, standing.stage, standing.record.model),
            *(result.slug, result.construction, passages.get(result.slug, ""), result.outcome),
            *(getattr(result, score) for score in _SCORES),
            len(result.mistakes) if result.outcome == "scored" else None,
            *(getattr(result.reply, cost) for cost in _COSTS),
            "{held_out}-{instructions}-{scorer}".format(**dict(standing.record.fingerprint)),
        )
        for standing in board.standings
        for result in standing.record.examples
    ]
    return pd.DataFrame(rows, columns=_COLUMNS).astype(
        dict.fromkeys(("mistakes", "prompt_tokens", "output_tokens"), "Int64")
    )


def sentences_csv(tables: Sequence[pd.DataFrame]) -> bytes:
    table = pd.concat(tables) if tables else pd.DataFrame(columns=_COLUMNS)
    for column in "label", "model", "slug", "construction", "passage":
        table[column] = table[column].map(as_text)
    return encode_csv(table.to_csv(index=False, float_format="%.4f", lineterminator="\r\n"))


def cost_of_a_sentence(table: pd.DataFrame) -> dict[Any, Any]:
    """Mean seconds and tokens by (label, provider, stage); None where the provider does not count."""
    return table.groupby(_ROW)[list(_COSTS)].mean().astype("Float64").to_dict("index")


def confusions(standings: Sequence[Standing]) -> list[tuple[tuple[str, str | None, str | None], int]]:
    """The commonest (aspect, gold label, given label), with their counts."""
    return Counter(
        (mistake.aspect.replace("_", " "), mistake.expected, mistake.given)
        for standing in standings
        for result in standing.record.examples
        for mistake in result.mistakes
        if mistake.aspect in _CONFUSABLE
    ).most_common(CONFUSIONS_SHOWN)
