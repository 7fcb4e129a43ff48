"""The whole results file, ranked. Only rows with the same fingerprint are compared."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean
from typing import Any

from grammatike.bakeoff.roster import TEACHER
from grammatike.bakeoff.stats import Verdict, compare, mean_interval
from grammatike.comparison import Comparison
from grammatike.replies import Answer
from grammatike.scheme import TokenAnalysis
from grammatike.tables import TokenGraph, VerbalUnits
from grammatike.tokenizer import written_type

from .csv_file import ResultRow
from .records import Fingerprint, RunRecord
from .store import Store

_ROUNDING = 0.0051  # a spreadsheet may save a mean as it shows it, to two decimals
_TEACHER_MAY_FAIL = 0.05  # of its replies; past that, it would make any model look as good


@dataclass
class Standing:
    label: str
    provider: str
    stage: str
    record: RunRecord
    scores: list[float]  # in the order of the slugs, so that rows pair up
    mean: float
    interval: tuple[float, float] | None
    margin: float
    gain: Verdict | None = None
    no_gain_because: str | None = None
    gap_closed: float | None = None
    against_teacher: Verdict | None = None
    against_next: Verdict | None = None

    @property
    def name(self) -> str:
        return f"{self.label} ({self.provider}, {self.stage})"

    @property
    def failed(self) -> int:
        return len(self.record.failed_examples)


@dataclass
class Board:
    fingerprint: Fingerprint
    standings: list[Standing]
    teacher: Standing | None
    gold: list[Any]
    floor: float | None

    @property
    def held_out_name(self) -> str:
        return self.standings[0].record.held_out_name

    @property
    def candidates(self) -> list[Standing]:
        return [standing for standing in self.standings if standing.provider != TEACHER]


@dataclass
class Leaderboard:
    margin: float
    boards: list[Board] = field(default_factory=list)  # the most recently scored first
    unrecorded: list[ResultRow] = field(default_factory=list)
    unscored: list[ResultRow] = field(default_factory=list)


def build_leaderboard(store: Store, margin: float) -> Leaderboard:
    leaderboard = Leaderboard(margin)
    groups: dict[Fingerprint, dict[object, RunRecord]] = defaultdict(dict)
    for row in store.results().rows:
        if not row.is_result:
            continue
        if not row.has_scores:
            leaderboard.unscored.append(row)
        elif (record := store.record(row.key)) and _describes(record, row):
            groups[record.fingerprint][row.key] = record
        else:
            leaderboard.unrecorded.append(row)
    leaderboard.unrecorded.sort(key=lambda row: -(row.mean or 0))
    for group in sorted(
        groups.values(), key=lambda group: max(record.finished_at for record in group.values()), reverse=True
    ):
        leaderboard.boards.append(_board(list(group.values()), store, margin))
    return leaderboard


def _describes(record: RunRecord, row: ResultRow) -> bool:
    """A row may have been edited, or pasted from another file, since its record was written."""
    same_model = row["model"] in (record.model, "")
    return bool(record.examples) and same_model and row.mean is not None and abs(row.mean - record.mean()) < _ROUNDING


def _board(records: list[RunRecord], store: Store, margin: float) -> Board:
    standings = sorted((_standing(record, margin) for record in records), key=lambda standing: -standing.mean)
    teachers = [
        standing
        for standing in standings
        if standing.provider == TEACHER
        and len(_refused(standing)) < len(standing.scores) / 2
        and standing.failed - len(_refused(standing)) <= len(standing.scores) * _TEACHER_MAY_FAIL
    ]
    teacher = max(teachers, key=lambda standing: standing.record.finished_at, default=None)
    baselines = {
        (standing.label, standing.provider): standing for standing in standings if standing.stage == "baseline"
    }
    for standing in standings:
        if teacher and standing is not teacher:
            standing.against_teacher = _against_teacher(standing, teacher, margin)
        baseline = baselines.get((standing.label, standing.provider))
        if baseline and (change := _what_changed(baseline.record, standing.record)):
            standing.no_gain_because = change
        elif baseline and baseline is not standing:
            standing.gain = compare(standing.scores, baseline.scores)
            if teacher and teacher.mean - baseline.mean >= 0.02:  # a share of next to nothing means nothing
                standing.gap_closed = standing.gain.difference / (teacher.mean - baseline.mean)
    fingerprint = records[0].fingerprint
    gold = store.gold(fingerprint.held_out)
    board = Board(fingerprint, standings, teacher, gold, fmean(map(_echo_score, gold)) if gold else None)
    for standing, following in pairwise(board.candidates):
        standing.against_next = compare(standing.scores, following.scores)
    return board


def _standing(record: RunRecord, margin: float) -> Standing:
    scores = [example.score for example in sorted(record.examples, key=lambda example: example.slug)]
    return Standing(
        record.label, record.provider, record.stage, record, scores, fmean(scores), mean_interval(scores), margin
    )


def _refused(standing: Standing) -> set[int]:
    results = sorted(standing.record.examples, key=lambda example: example.slug)
    return {index for index, result in enumerate(results) if result.outcome == "refused"}


def _against_teacher(standing: Standing, teacher: Standing, margin: float) -> Verdict:
    """A sentence that the teacher refused sets no mark to reach."""
    answered = sorted(set(range(len(teacher.scores))) - _refused(teacher))
    return compare([standing.scores[at] for at in answered], [teacher.scores[at] for at in answered], margin)


def _what_changed(baseline: RunRecord, other: RunRecord) -> str | None:
    """A gain is the optimizer's only if the model, its serving and its settings stayed the same."""
    names = ("endpoint", "digest", "temperature", "max_tokens", "top_k", "top_p", "precision")
    pairs = {
        "model": (baseline.model, other.model),
        "provider": (baseline.serving.provider, other.serving.provider),
        **{name: (getattr(baseline.settings, name, None), getattr(other.settings, name, None)) for name in names},
    }
    if baseline.serving.model and other.serving.model:
        pairs["served name"] = baseline.serving.model, other.serving.model
    for name, (before, after) in pairs.items():
        if before != after:
            before, after = ("unrecorded" if value is None else str(value)[:60] for value in (before, after))
            return f"its {name} is {after}, and the baseline's was {before}"
    return None


def _echo_score(example: Any) -> float:
    """The floor: each token copied out as its own lemma, with the type that its spelling shows, and no syntax."""
    rows = [
        TokenAnalysis(id=token.id, token=token.text, tokentype=written_type(token.text), lemma=token.text)
        for token in example.tokens
    ]
    return Comparison(example, Answer("", VerbalUnits([]), TokenGraph(rows))).score
