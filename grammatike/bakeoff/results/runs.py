"""A run: one stage of one candidate, with its program, its answerer and its replies (docs/file_formats.md)."""

from collections.abc import Sequence
from datetime import UTC, datetime
from statistics import fmean
from typing import Annotated, Any, Final, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, Field

from grammatike.comparison import Mistake
from grammatike.trouble import Trouble

from ..digest import digest
from ..models import Answerer, Reply, Serving, Settings, Usage

FORMAT_VERSION: Final = 2
type Outcome = Literal["scored", "unparseable", "empty", "cut off", "loop", "garbled", "refused"]
type Places = list[str]  # where a user's file may be found, from the results file's folder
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
    refusal_categories: list[str] = []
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


def mean_of(results: Sequence[Scores], score: str = "score") -> float | None:
    """None if the gold leaves all of that open."""
    values = [value for result in results if (value := getattr(result, score)) is not None]
    return fmean(values) if values else None


def share_scored(results: Sequence[Scores]) -> float:
    """Of the words' relations. The gold leaves the rest open."""
    words = sum(result.words for result in results)
    return sum(result.settled_words for result in results) / words if words else 1


def score_cells(results: Sequence[Scores], seconds: float, usage: Usage) -> dict[str, str]:
    """The figures of a row of either CSV."""
    scores = [result.score for result in results]
    figures = {"mean": mean_of(results), "min": min(scores), "max": max(scores)}
    figures |= {f"{part}_mean": mean_of(results, f"{part}_score") for part in ("field", "relation", "vu")}
    cells = {name: "" if value is None else f"{value:.4f}" for name, value in figures.items()}
    cells |= {"n": str(len(scores)), "elapsed_s": f"{seconds:.1f}", "n_calls": str(usage.calls)}
    return cells | {"total_cost": f"{usage.cost:.10f}".rstrip("0").rstrip(".") if usage.cost else ""}


class Named(BaseModel):
    """The cells that say which row it is."""

    label: str
    provider: str
    model: str
    family: str
    tier: str
    stage: str

    @property
    def key(self) -> Key:
        return Key(self.label, self.provider, self.stage)

    @property
    def names(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Named.model_fields}


class RunSummary(Named):
    """A run without its replies and mistakes, which are nearly all of its size."""

    format_version: Literal[1, 2] = FORMAT_VERSION
    fingerprint: Fingerprint
    held_out_name: str
    held_out_id: str
    libraries: dict[str, str]
    finished_at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    error: str | None = None
    unanswered: dict[str, str] = {}
    entry: dict[str, Any] | None = None  # what else the roster said of it
    flags: dict[str, str] = {}  # those that a later command for this row must repeat
    files: dict[str, Places] = {}  # by flag
    settings: Annotated[Settings | None, _EMPTY_IS_NONE] = None
    address: str | None = None
    concurrency: int | None = None
    serving: Serving = Serving()
    began_again_because: str | None = None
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

    @property
    def answerer(self) -> Answerer:
        return Answerer.of(self.model, self.address, self.settings).served(self.serving.provider, self.serving.model)

    @property
    def is_local(self) -> bool:
        return bool(self.answerer.digest)

    @property
    def era(self) -> str:
        """Empty, unless nothing shows who answered. Then no other run can be taken for the same model's."""
        return "" if self.answerer.is_identified else f"{self.finished_at:%Y%m%d%H%M%S%f}"

    @property
    def program_id(self) -> str:
        """The same for runs that would send the same requests."""
        limit = self.settings and self.settings.max_tokens
        return digest([self.fingerprint.instructions, (self.program or {}).get("predict"), limit, self.era])

    @property
    def mean(self) -> float:
        return fmean(example.score for example in self.examples)

    def row(self) -> dict[str, str]:
        """Its cells in the results file."""
        if self.error:
            return self.names | {"error": self.error}
        return self.names | score_cells(self.examples, self.elapsed_s or 0, self.usage)


class Run(RunSummary):
    examples: list[ExampleResult] = []

    def summary(self) -> RunSummary:
        scores = [Scores(**result.model_dump(include=set(Scores.model_fields))) for result in self.examples]
        return RunSummary.model_validate(dict(self) | {"examples": scores})

    @property
    def at_once(self) -> int:
        """How many requests shared the time that each one took."""
        return min(len(self.examples), self.concurrency or (1 if self.is_local else len(self.examples)))

    @property
    def sentences(self) -> str:
        """The same for runs that answered the same sentences."""
        return digest(sorted(it.passage or f"{it.slug} {self.fingerprint.held_out}" for it in self.examples))


def failures(results: Sequence[ExampleResult]) -> list[ExampleResult]:
    return [result for result in results if result.outcome != "scored"]


def total_trouble(results: Sequence[ExampleResult]) -> Trouble:
    return Trouble(*map(sum, zip(*(result.trouble for result in results), strict=True)))


def by_construction(results: Sequence[ExampleResult]) -> dict[str, Construction]:
    found: dict[str, Construction] = {}
    for result in results:
        construction = found.setdefault(result.construction, Construction([], []))
        if result.outcome == "scored":
            construction.scores.append(result.score)
        else:
            construction.failures.append(result.outcome)
    return found
