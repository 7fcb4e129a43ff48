"""The whole results file, ranked. Rows are compared if they answered the same sentences."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

import dspy

from grammatike import TokenAnalysis
from grammatike.comparison import Comparison
from grammatike.scheme import Analysis
from grammatike.tokenizer import written_type

from ..roster import TEACHER
from ..split import BUILT_IN_NAME, Source
from ..stats import Verdict, compare, mean_interval
from .costs import sentence_cost
from .csv_file import ResultRow
from .records import ExampleResult, Key, RunRecord
from .rescoring import Rescorer, confirmed_records
from .store import Store

_BEST_FIRST = ("ahead", "as good", "open", "behind")
_TEACHER_MAY_FAIL = 0.05  # of its replies; past that, it would make any model look as good


@dataclass
class Standing:
    label: str  # with its model, where the label has been used for two
    record: RunRecord
    margin: float
    gain: Verdict | None = None
    no_gain_because: str | None = None
    gap_closed: float | None = None
    against_stock: Verdict | None = None
    against_teacher: Verdict | None = None
    against_next: Verdict | None = None
    next_name: str = ""

    def __post_init__(self) -> None:
        record, results = self.record, sorted(self.record.examples, key=lambda it: it.slug)  # so that rows pair up
        self.provider, self.stage = record.provider, record.stage
        self.name = str(Key(self.label, self.provider, self.stage))
        self.scores = [result.score for result in results]
        self.answered = [at for at, result in enumerate(results) if result.outcome != "refused"]
        self.mean, self.interval = fmean(self.scores), mean_interval(self.scores)
        self.failed, self.wholly_right = len(record.failed_examples), self.scores.count(1)
        thousand = sentence_cost(record).times(1000)  # sentences of real prose
        self.dollars, self.hours = thousand.dollars, thousand.seconds and thousand.seconds / 3600 / record.at_once
        words = sum(result.words for result in results)
        self.words_to_correct = 100 * sum(map(_wrong_words, results)) / words if words else None  # in a hundred


def _wrong_words(result: ExampleResult) -> int:
    """A word counts once however many of its cells are wrong, and all do if the reply failed."""
    return min(result.words, len({it.id for it in result.mistakes})) if result.outcome == "scored" else result.words


@dataclass
class Board:
    """The rows that answered the same sentences."""

    standings: list[Standing]
    teacher: Standing | None
    gold: list[dspy.Example]
    floor: float | None

    @property
    def held_out_name(self) -> str:
        return self.standings[0].record.held_out_name

    @property
    def candidates(self) -> list[Standing]:
        return [standing for standing in self.standings if standing.provider != TEACHER]


@dataclass
class Leaderboard:
    boards: list[Board] = field(default_factory=list)  # the most recently scored first
    confirmed: list[RunRecord] = field(default_factory=list)  # by today's margin, the best first
    unrecorded: list[ResultRow] = field(default_factory=list)
    unscored: list[ResultRow] = field(default_factory=list)
    differing: list[tuple[RunRecord, ResultRow]] = field(default_factory=list)  # by today's scoring
    lost: list[RunRecord] = field(default_factory=list)  # their rows are gone, or are now another model's


def build_leaderboard(store: Store, gold: Source, margin: float) -> Leaderboard:
    """Call it under the store's lock."""
    leaderboard, groups, rescorer = Leaderboard(), defaultdict(list), Rescorer(store, gold)
    records, rows = rescorer.records(), {row.key: row for row in reversed(store.results().rows) if row.is_result}
    for record in sorted(records, key=lambda record: record.finished_at, reverse=True):
        row = rows.get(record.key)
        if not row or not row.has_scores or row["model"] not in (record.model, ""):
            leaderboard.lost.append(record)
            continue
        del rows[record.key]
        groups[record.sentences].append(record)
        if not row.shows(record.row()):
            leaderboard.differing.append((record, row))
    for row in reversed(rows.values()):
        (leaderboard.unrecorded if row.has_scores else leaderboard.unscored).append(row)
    leaderboard.unrecorded.sort(key=lambda row: -(row.mean or 0))
    leaderboard.boards = [_board(group, rescorer.gold_of(group[0]) or [], margin) for group in groups.values()]
    current = {(record.key, record.finished_at) for record in records}  # a row that is run again is another program
    confirmed = [it for it in confirmed_records(store.confirmed) if (it.key, it.confirms) in current]
    leaderboard.confirmed = [record.model_copy(update={"margin": margin}) for record in confirmed]
    leaderboard.confirmed.sort(key=lambda it: (_BEST_FIRST.index(it.test.outcome), it.teacher_mean - it.mean()))
    return leaderboard


def _board(records: list[RunRecord], gold: list[dspy.Example], margin: float) -> Board:
    standings = sorted(_standings(records, margin), key=lambda standing: (-standing.mean, standing.name))
    teachers = [standing for standing in standings if standing.provider == TEACHER and _sets_a_mark(standing)]
    teacher = max(teachers, key=lambda it: (not it.record.instructions_file, it.record.finished_at), default=None)
    by_key = {standing.record.key: standing for standing in standings}
    stock = [standing for standing in standings if not standing.record.instructions_file]
    for standing in standings:
        record = standing.record
        if teacher and standing is not teacher:  # a sentence that the teacher refused sets no mark to reach
            ours, theirs = ([it.scores[at] for at in teacher.answered] for it in (standing, teacher))
            standing.against_teacher = compare(ours, theirs, margin)
        if record.stage != "baseline":
            _add_gain(standing, by_key.get(Key(record.label, record.provider, "baseline")), teacher)
        if record.instructions_file:
            twins = (it for it in stock if it.stage == record.stage and not _what_changed(it.record, record))
            if twin := next(twins, None):
                standing.against_stock = compare(standing.scores, twin.scores)
    board = Board(standings, teacher, gold, fmean(map(_echo_score, gold)) if gold else None)
    for standing, following in pairwise(board.candidates):
        standing.against_next, standing.next_name = compare(standing.scores, following.scores), following.name
    return board


def _standings(records: list[RunRecord], margin: float) -> Iterator[Standing]:
    models = defaultdict(set)
    for record in records:
        models[record.label, record.provider].add(record.model)
    for record in records:
        is_reused = len(models[record.label, record.provider]) > 1
        label = f"{record.label} [{record.model.partition('/')[2]}]" if is_reused else record.label
        yield Standing(label, record, margin)


def _add_gain(standing: Standing, baseline: Standing | None, teacher: Standing | None) -> None:
    if baseline is None:
        standing.no_gain_because = "it has no baseline on these sentences"
    elif change := _what_changed(baseline.record, standing.record):
        standing.no_gain_because = change
    elif baseline.record.fingerprint.instructions != standing.record.fingerprint.instructions:
        standing.no_gain_because = "it started from other instructions than the baseline's"
    else:
        standing.gain = compare(standing.scores, baseline.scores)
        if teacher and teacher.mean - baseline.mean >= 0.02:  # a share of next to nothing means nothing
            standing.gap_closed = standing.gain.difference / (teacher.mean - baseline.mean)


def _sets_a_mark(teacher: Standing) -> bool:
    refused, count = len(teacher.scores) - len(teacher.answered), len(teacher.scores)
    return refused < count / 2 and teacher.failed - refused <= count * _TEACHER_MAY_FAIL


def _what_changed(baseline: RunRecord, other: RunRecord) -> str | None:
    """A gain is the optimizer's only if the model, its serving and its settings stayed the same."""
    names = ("endpoint", "digest", "temperature", "max_tokens", "top_k", "top_p", "precision")
    pairs = {"model": (baseline.model, other.model), "provider": (baseline.serving.provider, other.serving.provider)}
    pairs |= {name: (getattr(baseline.settings, name, None), getattr(other.settings, name, None)) for name in names}
    has_own_training = other.training_name and not BUILT_IN_NAME.fullmatch(other.training_name)
    if has_own_training and not any(result.outcome == "cut off" for result in baseline.examples):
        del pairs["max_tokens"]  # longer training sentences raised a limit that the baseline never reached
    if baseline.serving.model and other.serving.model:
        pairs["served name"] = baseline.serving.model, other.serving.model
    for name, (before, after) in pairs.items():
        if before != after:
            before, after = ("unrecorded" if value is None else str(value)[:60] for value in (before, after))
            return f"its {name} is {after}, and the baseline's was {before}"
    return None


def _echo_score(example: dspy.Example) -> float:
    """The floor: each token copied out as its own lemma, with the type that its spelling shows, and no syntax."""
    rows = [TokenAnalysis(token.id, token.text, written_type(token.text), lemma=token.text) for token in example.tokens]
    return Comparison(example, Analysis([], rows)).score
