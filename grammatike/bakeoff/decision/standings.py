"""Each row's figures and its one verdict. Rows are compared if they answered the same sentences."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..models import Answerer, is_same, what_changed
from ..results import Confirmation, ExampleResult, Key, Run, failures, total_trouble
from ..roster import TEACHER
from .costs import sentence_cost
from .sequential import SequentialTest
from .stats import Difference, Verdict, compare, mean_interval

_TEACHER_MAY_FAIL = 0.05  # of its replies; past that, it would make any model look as good
_SMALLEST_GAP = 0.02  # a share of next to nothing means nothing


@dataclass
class Confirmed:
    """A confirmation, by today's margin."""

    confirmation: Confirmation
    margin: float

    @cached_property
    def test(self) -> SequentialTest:
        return SequentialTest(self.margin, self.confirmation.differences)

    @property
    def is_sure(self) -> bool:
        return self.test.verdict != "open"

    @property
    def weight(self) -> tuple[bool, int, float]:
        """Of a row's several, the latest that is sure counts, or else the longest."""
        it = self.confirmation
        return self.is_sure, 0 if self.is_sure else it.tried, it.grown_at.timestamp()


@dataclass
class Standing:
    label: str  # with its model, where the label has been used for two
    run: Run
    against_teacher: Difference | None = None  # on the held-out sentences
    confirmed: Confirmed | None = None  # against the current teacher
    gain: Difference | None = None
    no_gain_because: str | None = None
    gap_closed: float | None = None
    against_stock: Difference | None = None

    def __post_init__(self) -> None:
        run = self.run
        self.provider = run.provider
        self.stage = run.stage
        self.name = str(Key(self.label, run.provider, run.stage))
        self.results = sorted(run.examples, key=lambda result: result.slug)  # so that rows pair up
        self.scores = [result.score for result in self.results]
        self.mean = run.mean
        self.failed = len(failures(run.examples))
        self.wholly_right = self.scores.count(1)
        thousand = sentence_cost(run).times(1000)  # sentences of real prose
        self.dollars = thousand.dollars
        self.hours = thousand.seconds and thousand.seconds / 3600 / run.at_once

    @property
    def interval(self) -> tuple[float, float] | None:
        return mean_interval(self.scores)

    @property
    def ill_formed(self) -> float:
        trouble = total_trouble(self.results)
        return trouble.ill_formed_rows / (trouble.rows or 1)

    @property
    def verdict(self) -> Verdict | None:
        """None if it has not met the current teacher."""
        if self.deciding:
            return self.deciding.test.verdict
        return self.against_teacher.verdict if self.against_teacher else None

    @property
    def deciding(self) -> Confirmed | None:
        """The confirmation that its verdict rests on. An open one gives way to a sure verdict on the held-out set."""
        is_sure_without = self.against_teacher and self.against_teacher.verdict != "open"
        return self.confirmed if self.confirmed and (self.confirmed.is_sure or not is_sure_without) else None

    @property
    def words_to_correct(self) -> float | None:
        """On the sentences that its verdict rests on."""
        return words_to_correct(self.deciding.confirmation.ours if self.deciding else self.results)


def words_to_correct(results: Sequence[ExampleResult]) -> float | None:
    """In a hundred. A word counts once however many of its cells are wrong, and all do if the reply failed."""

    def wrong(result: ExampleResult) -> int:
        mistaken = len({mistake.id for mistake in result.mistakes})
        return min(result.words, mistaken) if result.outcome == "scored" else result.words

    words = sum(result.words for result in results)
    return 100 * sum(map(wrong, results)) / words if words else None


@dataclass
class Board:
    """The rows that answered the same sentences, the best first."""

    standings: list[Standing]
    teacher: Standing | None  # if the current one has a row that sets a mark

    @property
    def held_out_name(self) -> str:
        return self.standings[0].run.held_out_name

    @property
    def candidates(self) -> list[Standing]:
        return [standing for standing in self.standings if standing.provider != TEACHER]


def board_of(runs: Sequence[Run], teacher: Answerer | None, margin: float) -> Board:
    standings = sorted(_named(runs), key=lambda standing: (-standing.mean, standing.name))
    marks = [it for it in standings if teacher and _sets_a_mark(it) and is_same(it.run.answerer, teacher)]
    mark = max(marks, key=lambda it: (not it.run.instructions_file, it.run.finished_at), default=None)
    by_key = {standing.run.key: standing for standing in standings}
    for standing in standings:
        run = standing.run
        if mark and standing is not mark:
            standing.against_teacher = _against_teacher(standing, mark, margin)
        if run.stage != "baseline":
            _add_gain(standing, by_key.get(Key(run.label, run.provider, "baseline")), mark)
        if run.instructions_file:
            stock = (it for it in standings if it.stage == run.stage and not it.run.instructions_file)
            if twin := next((it for it in stock if not _what_else_changed(it.run, run)), None):
                standing.against_stock = compare(standing.scores, twin.scores)
    return Board(standings, mark)


def _named(runs: Sequence[Run]) -> list[Standing]:
    models = defaultdict(set)
    for run in runs:
        models[run.label, run.provider].add(run.model)

    def label_of(run: Run) -> str:
        is_reused = len(models[run.label, run.provider]) > 1
        return f"{run.label} [{run.model.partition('/')[2]}]" if is_reused else run.label

    return [Standing(label_of(run), run) for run in runs]


def _sets_a_mark(standing: Standing) -> bool:
    count = len(standing.results)
    refused = sum(result.outcome == "refused" for result in standing.results)
    is_reliable = refused < count / 2 and standing.failed - refused <= count * _TEACHER_MAY_FAIL
    return standing.provider == TEACHER and is_reliable


def _against_teacher(standing: Standing, teacher: Standing, margin: float) -> Difference:
    """A sentence that the teacher refused sets no mark to reach."""
    answered = [at for at, result in enumerate(teacher.results) if result.outcome != "refused"]
    return compare([standing.scores[at] for at in answered], [teacher.scores[at] for at in answered], margin)


def _add_gain(standing: Standing, baseline: Standing | None, teacher: Standing | None) -> None:
    if baseline is None:
        standing.no_gain_because = "it has no baseline on these sentences"
    elif change := _what_else_changed(baseline.run, standing.run):
        standing.no_gain_because = change
    elif baseline.run.fingerprint.instructions != standing.run.fingerprint.instructions:
        standing.no_gain_because = "it started from other instructions than the baseline's"
    else:
        standing.gain = compare(standing.scores, baseline.scores)
        if teacher and teacher.mean - baseline.mean >= _SMALLEST_GAP:
            standing.gap_closed = standing.gain.mean / (teacher.mean - baseline.mean)


def _what_else_changed(before: Run, after: Run) -> str | None:
    """A gain is the program's only if the answerer is the same, and no lower output limit cut a reply off."""
    if change := what_changed(before.answerer, after.answerer):
        return change
    old, new = (run.settings.max_tokens if run.settings else 0 for run in (before, after))
    with_less_room = before if old < new else after
    if old != new and any(result.reply.cut_off for result in with_less_room.examples):
        return f"its output limit was {old}, and is now {new}"
    return None
