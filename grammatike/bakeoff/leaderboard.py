"""The whole results file, ranked. Only rows with the same fingerprint are compared."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean
from typing import Any

from ..comparison import Comparison
from ..replies import Answer
from ..scheme import TokenAnalysis
from ..tables import TokenGraph, VerbalUnits
from ..tokenizer import written_type
from .inference import MOST_SENTENCES, Verdict, compare, mean_interval
from .records import Fingerprint, RunRecord
from .results_file import ResultRow
from .roster import TEACHER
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
    gain: Verdict | None = None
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

    def verdict(self) -> list[str]:
        """The answer to the user's question, for the latest board."""
        if not self.boards or not self.boards[0].candidates:
            return ["No candidate has scores with a run record yet."]
        board = self.boards[0]
        best = board.candidates[0]
        lines = [f"The highest mean is {best.mean:.3f}, by {best.name}."]
        if len(board.candidates) > 1:
            runner_up = board.candidates[1]
            lines[0] += f" Against {runner_up.name}, it is {ranking_words(best.against_next)}."
        if board.teacher is None:
            was_scored = len(board.candidates) < len(board.standings)
            reason = (
                "Too many of the teacher's replies failed to judge by it"
                if was_scored
                else "The teacher has no score here"
            )
            return [f"{reason}. Run with --only-teacher to learn whether a model can replace it.", *lines]
        kinds = defaultdict(list)
        for standing in board.candidates:
            kinds[standing.against_teacher and standing.against_teacher.kind].append(standing)
        teacher = f"the teacher, {board.teacher.label} ({board.teacher.mean:.3f})"
        if good := kinds["as good"]:
            others = f", and so are {len(good) - 1} more rows" if len(good) > 2 else f", and so is {good[-1].name}"
            headline = (
                f"{good[0].name} is as good as {teacher}, within {self.margin:g}{others if len(good) > 1 else ''}."
            )
        elif open_rows := kinds["undecided"]:
            headline = (
                f"No model is yet shown to be as good as {teacher}. "
                f"For {open_rows[0].name} there are {self.teacher_words(open_rows[0])}."
            )
        else:
            headline = f"Every model is behind {teacher}, the nearest by {board.teacher.mean - best.mean:.3f}."
        return [headline, *lines]

    def teacher_words(self, standing: Standing) -> str:
        verdict = standing.against_teacher
        if verdict is None:
            return ""
        if verdict.kind == "undecided":
            return f"too few sentences to tell ({_needed(verdict)})"
        return (
            f"as good, within {self.margin:g}" if verdict.kind == "as good" else f"behind by {-verdict.difference:.3f}"
        )

    def differences(self, board: Board) -> str:
        """Why a board is not compared with the latest."""
        parts = {"held_out": "gold analyses", "instructions": "starting instructions", "metric": "metric"}
        latest = self.boards[0].fingerprint
        return " and ".join(
            words for part, words in parts.items() if getattr(board.fingerprint, part) != getattr(latest, part)
        )


def ranking_words(verdict: Verdict | None) -> str:
    if verdict is None:
        return ""
    return f"too close to call ({_needed(verdict)} sentences)" if verdict.kind == "undecided" else verdict.kind


def gain_words(verdict: Verdict | None) -> str:
    if verdict is None:
        return ""
    return f"{verdict.difference:+.3f}" + ("?" if verdict.kind == "undecided" else "")


def _needed(verdict: Verdict) -> str:
    return f"needs about {verdict.sentences_needed:,}" if verdict.sentences_needed else f"needs over {MOST_SENTENCES:,}"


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
    standings = sorted(map(_standing, records), key=lambda standing: -standing.mean)
    teachers = [
        standing
        for standing in standings
        if standing.provider == TEACHER and standing.failed <= len(standing.scores) * _TEACHER_MAY_FAIL
    ]
    teacher = max(teachers, key=lambda standing: standing.record.finished_at, default=None)
    baselines = {_model_of(standing): standing for standing in standings if standing.stage == "baseline"}
    for standing in standings:
        if teacher and standing is not teacher:
            standing.against_teacher = compare(standing.scores, teacher.scores, margin)
        baseline = baselines.get(_model_of(standing))
        if baseline and baseline is not standing:
            standing.gain = compare(standing.scores, baseline.scores)
            if teacher and teacher.mean - baseline.mean >= 0.02:  # a share of next to nothing means nothing
                standing.gap_closed = standing.gain.difference / (teacher.mean - baseline.mean)
    fingerprint = records[0].fingerprint
    gold = store.gold(fingerprint.held_out)
    board = Board(fingerprint, standings, teacher, gold, fmean(map(_echo_score, gold)) if gold else None)
    for standing, following in pairwise(board.candidates):
        standing.against_next = compare(standing.scores, following.scores)
    return board


def _standing(record: RunRecord) -> Standing:
    scores = [example.score for example in sorted(record.examples, key=lambda example: example.slug)]
    return Standing(record.label, record.provider, record.stage, record, scores, fmean(scores), mean_interval(scores))


def _model_of(standing: Standing) -> tuple[object, ...]:
    """A gain is the optimizer's only if the model and its settings stayed the same."""
    settings = [standing.record.settings.get(name) for name in ("digest", "temperature", "max_tokens")]
    return standing.label, standing.provider, standing.record.model, *settings


def _echo_score(example: Any) -> float:
    """The floor: each token copied out as its own lemma, with the type that its spelling shows, and no syntax."""
    rows = [
        TokenAnalysis(id=token.id, token=token.text, tokentype=written_type(token.text), lemma=token.text)
        for token in example.tokens
    ]
    return Comparison(example, Answer("", VerbalUnits([]), TokenGraph(rows))).score
