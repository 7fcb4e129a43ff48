"""The run record: everything known about one row of the results file (docs/file_formats.md)."""

from collections.abc import Sequence
from datetime import UTC, datetime
from statistics import fmean
from typing import Annotated, Any, Final, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, Field

from grammatike.comparison import Mistake
from grammatike.trouble import Trouble

from ..digest import digest
from ..models import Engine, Reply, Serving, Settings, Usage
from ..sequential import SequentialTest

FORMAT_VERSION: Final = 2
type Outcome = Literal["scored", "unparseable", "empty", "cut off", "loop", "garbled", "refused"]
_EMPTY_IS_NONE = BeforeValidator(lambda value: value or None)


class Key(NamedTuple):
    """What tells one row from another."""

    label: str
    provider: str
    stage: str

    def __str__(self) -> str:
        return f"{self.label} ({self.provider}, {self.stage})"


class Fingerprint(BaseModel, frozen=True):
    """Digests of what the scores rest on."""

    held_out: str
    instructions: str
    scorer: str = ""


class GepaSummary(BaseModel):
    name: Literal["gepa"] = "gepa"
    budget: int
    metric_calls: int
    validation_size: int
    proposals: int
    unusable_proposals: int
    dropped: dict[str, int] = {}  # the unusable ones, by reason
    ended_early: bool = False  # for want of usable proposals
    validation_start: float
    validation_best: float
    improved: bool


class DemoSummary(BaseModel):
    name: str
    max_bootstrapped_demos: int
    max_labeled_demos: int
    tried: int
    verified: int
    attached: int
    labeled: int
    refused: int = 0
    dropped: dict[str, int] = {}
    auto: str | None = None  # this and the next two are MIPROv2's
    validation_best: float | None = None
    improved: bool = True


class Scores(BaseModel):
    """What one sentence adds to a row of the results file."""

    score: float = 0.0
    field_score: float | None = 0.0  # None if the gold leaves all of that open
    relation_score: float | None = 0.0
    vu_score: float | None = 0.0
    settled_words: int = 0
    words: int = 0


class ExampleResult(Scores):
    slug: str
    construction: str
    passage: str = ""
    outcome: Outcome
    reply: Reply
    verbalunits: str = ""
    tokengraph: str = ""
    feedback: str = ""
    mistakes: list[Mistake] = []
    findings: list[str] = []
    trouble: Trouble = Trouble()


class Construction(NamedTuple):
    """How a row did on the sentences of one construction."""

    scores: list[float]  # of the replies that could be read: a failed one says nothing of the model's Greek
    failures: list[Outcome]

    @property
    def mean(self) -> float | None:
        return fmean(self.scores) if self.scores else None


class Outline(BaseModel):
    """All that a merge needs of a record. The replies and mistakes, which are nearly all of its size, stay on disk."""

    format_version: Literal[1, 2] = FORMAT_VERSION
    label: str
    provider: str
    model: str
    family: str
    tier: str
    stage: str
    fingerprint: Fingerprint
    held_out_name: str
    held_out_id: str
    libraries: dict[str, str]
    finished_at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    error: str | None = None
    unanswered: dict[str, str] = {}
    settings: Annotated[Settings | None, _EMPTY_IS_NONE] = None
    address: str | None = None
    concurrency: int | None = None
    serving: Serving = Serving()
    elapsed_s: float | None = None
    usage: Usage = Usage()
    teacher_model: str | None = None
    teacher_address: str | None = None
    teacher_serving: Serving = Serving()
    teacher_usage: dict[str, Usage] = {}
    optimizer: Annotated[GepaSummary | DemoSummary | None, _EMPTY_IS_NONE] = None
    training_name: str | None = None
    trained_on: list[str] = []  # a digest of each sentence
    instructions_file: str | None = None
    starting_instructions: str | None = None
    instructions: str | None = None
    program: dict[str, Any] | None = None
    examples: Sequence[Scores] = []
    # Of a comparison made by --confirm:
    confirms: datetime | None = None  # when the row that it is about was finished
    confirmed_on: str | None = None
    margin: float = 0.0
    teacher_examples: Sequence[Scores] = []

    @property
    def key(self) -> Key:
        return Key(self.label, self.provider, self.stage)

    def mean(self, score: str = "score") -> float:
        return fmean([value for example in self.examples if (value := getattr(example, score)) is not None] or [0])

    @property
    def teacher_mean(self) -> float:
        return fmean(result.score for result in self.teacher_examples)

    @property
    def test(self) -> SequentialTest:
        pairs = zip(self.examples, self.teacher_examples, strict=True)
        return SequentialTest(self.margin, [ours.score - theirs.score for ours, theirs in pairs])

    @property
    def share_scored(self) -> float:
        """Of the words' relations. The gold leaves the rest open."""
        words = sum(example.words for example in self.examples)
        return sum(example.settled_words for example in self.examples) / words if words else 1

    def row(self) -> dict[str, str]:
        """Its cells in the results file. Those of a confirmation come after the usual 17."""
        cells = {name: getattr(self, name) for name in ("label", "provider", "model", "family", "tier", "stage")}
        if self.error:
            return cells | {"error": self.error}
        scores = [example.score for example in self.examples]
        figures = {"mean": self.mean(), "min": min(scores), "max": max(scores)}
        figures |= {f"{part}_mean": self.mean(f"{part}_score") for part in ("field", "relation", "vu")}
        cells |= {"n": str(len(scores)), "elapsed_s": f"{self.elapsed_s:.1f}", "n_calls": str(self.usage.calls)}
        cells["total_cost"] = f"{self.usage.cost:.10f}".rstrip("0").rstrip(".") if self.usage.cost else ""
        names = {}
        if self.teacher_examples:
            test = self.test
            low, high = test.interval()
            cells |= {"verdict": test.outcome, "margin": f"{self.margin:g}"}
            figures |= {"teacher_mean": self.teacher_mean, "difference": fmean(test.differences)}
            figures |= {"low": low, "high": high, "share_scored": self.share_scored}
            names = {"teacher": self.teacher_model or "", "sentences": self.held_out_name}
        return cells | {name: f"{value:.4f}" for name, value in figures.items()} | names


class RunRecord(Outline):
    examples: list[ExampleResult] = []
    teacher_examples: list[ExampleResult] = []

    def finish(self, engine: Engine | None) -> None:
        """Note the time, how the candidate was asked, and what that took."""
        self.finished_at = datetime.now(UTC)
        if engine:
            client = engine.client
            self.usage, self.serving = engine.usage(), engine.serving()
            self.settings, self.address, self.concurrency = client.settings, client.address, client.concurrency

    @property
    def is_local(self) -> bool:
        return bool(self.settings and self.settings.name_the_weights)

    @property
    def at_once(self) -> int:
        """How many requests shared the time that each one took."""
        return min(len(self.examples), self.concurrency or (1 if self.is_local else len(self.examples)))

    @property
    def sentences(self) -> str:
        """The same for records that answered the same sentences."""
        return digest(sorted(it.passage or f"{it.slug} {self.fingerprint.held_out}" for it in self.examples))

    @property
    def failed_examples(self) -> list[ExampleResult]:
        return [example for example in self.examples if example.outcome != "scored"]

    def trouble(self) -> Trouble:
        return Trouble(*map(sum, zip(*(example.trouble for example in self.examples), strict=True)))

    def by_construction(self) -> dict[str, Construction]:
        found: dict[str, Construction] = {}
        for example in self.examples:
            construction = found.setdefault(example.construction, Construction([], []))
            if example.outcome == "scored":
                construction.scores.append(example.score)
            else:
                construction.failures.append(example.outcome)
        return found
