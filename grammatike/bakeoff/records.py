"""The run record: everything known about one row of the results file (docs/file_formats.md)."""

from collections.abc import Sequence
from datetime import UTC, datetime
from statistics import fmean
from typing import Any, Literal

from pydantic import BaseModel, Field

from ..comparison import Mistake
from .providers.route import Reply

Outcome = Literal["scored", "unparseable", "empty", "cut off"]


class Usage(BaseModel):
    calls: int = 0
    reused: int = 0
    prompt_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None

    @classmethod
    def of(cls, replies: Sequence[Reply], reused: int) -> "Usage":
        def total(name: str) -> Any:
            values = [getattr(reply, name) for reply in replies]
            return sum(values) if values and None not in values else None  # a partial sum would pass for the whole

        totals = {name: total(name) for name in ("prompt_tokens", "output_tokens", "cost")}
        return cls(calls=len(replies), reused=reused, **totals)


class Fingerprint(BaseModel, frozen=True):
    """Rows can be compared only where all three agree."""

    held_out: str
    instructions: str
    metric: int


class ExampleResult(BaseModel):
    slug: str
    construction: str
    outcome: Outcome
    reply: Reply
    score: float = 0.0
    field_score: float = 0.0
    relation_score: float = 0.0
    vu_score: float = 0.0
    verbalunits: str = ""
    tokengraph: str = ""
    feedback: str = ""
    mistakes: list[Mistake] = []
    findings: list[str] = []


class RunRecord(BaseModel):
    format_version: Literal[1] = 1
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
    settings: dict[str, Any] = {}
    elapsed_s: float | None = None
    usage: Usage = Usage()
    teacher_model: str | None = None
    teacher_usage: dict[str, Usage] = {}
    optimizer: dict[str, Any] = {}
    notes: list[str] = []
    starting_instructions: str | None = None
    instructions: str | None = None
    program: dict[str, Any] | None = None
    examples: list[ExampleResult] = []

    @property
    def failed_examples(self) -> list[ExampleResult]:
        return [example for example in self.examples if example.outcome != "scored"]

    def mean(self, score: str = "score") -> float:
        return fmean(getattr(example, score) for example in self.examples)

    def row(self) -> dict[str, str]:
        """Its cells in the results file."""
        cells = {name: getattr(self, name) for name in ("label", "provider", "model", "family", "tier", "stage")}
        if self.error:
            return cells | {"error": self.error}
        scores = [example.score for example in self.examples]
        figures = {"mean": self.mean(), "min": min(scores), "max": max(scores)}
        figures |= {f"{part}_mean": self.mean(f"{part}_score") for part in ("field", "relation", "vu")}
        return (
            cells
            | {name: f"{value:.4f}" for name, value in figures.items()}
            | {
                "n": str(len(scores)),
                "elapsed_s": f"{self.elapsed_s:.1f}",
                "n_calls": str(self.usage.calls),
                "total_cost": f"{self.usage.cost:.10f}".rstrip("0").rstrip(".") if self.usage.cost else "",
            }
        )
