"""Where a row falls short. Counted from the metric's own mistakes, and only in replies that could be read."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache, partial

from grammatike import TokenAnalysis
from grammatike.bakeoff.results import ExampleResult
from grammatike.comparison import pair_rows
from grammatike.scheme import OPEN, RELATIONS
from grammatike.tables import read_table

from .answers import Answers

LEMMA = "lemma"
UNKNOWN = "unknown label"
LABELS = (LEMMA, *RELATIONS, UNKNOWN)
CONFUSIONS_SHOWN = 12
_CONFUSABLE = ("relation", "syntactic_type", "semantic_type", "tokentype")
_read_line = lru_cache(512)(partial(read_table, TokenAnalysis))  # answers to one sentence share most lines


class Tally:
    """By label: how many the gold has, how many of those were missed, and how many were given in error."""

    def __init__(self) -> None:
        self.wanted = Counter[str]()
        self.missed = Counter[str]()
        self.false = Counter[str]()

    def precision(self, label: str) -> tuple[int, int]:
        right = self.wanted[label] - self.missed[label]
        return right, right + self.false[label]

    def recall(self, label: str) -> tuple[int, int]:
        return self.wanted[label] - self.missed[label], self.wanted[label]


def _known(label: str) -> str:
    return label if label in RELATIONS else UNKNOWN


def scored_labels(gold: TokenAnalysis) -> list[str]:
    """What a gold row asks for. An open cell asks for nothing."""
    if gold.is_open_ellipsis:
        return []
    links = () if gold.has_open_relations else set(gold.relations)
    labels = [_known(label) for label, _ in links if label and label != OPEN]
    return labels if gold.lemma in (None, OPEN) else [*labels, LEMMA]


class Answer:
    """A stored answer, set against the gold."""

    def __init__(self, gold: Sequence[TokenAnalysis], result: ExampleResult) -> None:
        rows = [row for line in result.tokengraph.splitlines() for row in _read_line(line)]
        self.paired, self.invented = pair_rows(gold, rows)
        faults = [it for it in result.mistakes if it.aspect == "relation"]
        self.missed = [_known(it.expected) for it in faults if it.expected]
        self.missed += [LEMMA for it in result.mistakes if it.aspect == "lemma"]
        self.false = [_known(it.given) for it in faults if it.given]
        other_words = {it.id for it in result.mistakes if it.aspect == "row" and it.expected and it.given}
        lost = [row for row in gold if row.id in other_words or row.id not in self.paired]
        in_vain = [self.paired[row.id] for row in lost if row.id in other_words and not row.has_open_relations]
        self.missed += [label for row in lost for label in scored_labels(row)]
        self.false += [_known(label) for row in in_vain + self.invented for label, _ in set(row.relations) if label]


def confusions(rows: Sequence[Answers]) -> list[tuple[tuple[str, str | None, str | None], int]]:
    """The commonest (aspect, gold label, given label), with their counts."""
    return Counter(
        (mistake.aspect.replace("_", " "), mistake.expected, mistake.given)
        for row in rows
        for result in row.results
        for mistake in result.mistakes
        if mistake.aspect in _CONFUSABLE
    ).most_common(CONFUSIONS_SHOWN)
