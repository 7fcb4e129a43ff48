"""What was asked for: candidates, stages, budgets, and how to send requests."""

import inspect
import json
import math
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from grammatike import InputError, SyntaxAnalysis
from grammatike.inputs import read_text

from .digest import digest
from .roster import Candidate

# dspy.GEPA's own presets: so many metric calls, and so many more for each sentence of the validation set.
AUTO_PRESETS = {"light": (380, 4), "medium": (690, 5), "heavy": (1035, 7)}
_MOST_FOR_PRESETS = 100
MOST_LESSONS = 50  # of a large training set, the demo optimizers get only so many
INSTRUCTIONS_LIMIT_MB = 1
_JSON_LIMIT_MB = 100
DEFAULT_MARGIN = 0.05
_MIPRO_CANDIDATES = {"light": 6, "medium": 12, "heavy": 18}
HOSTED_CONCURRENCY = 24
CONFIRM_LIMIT = 300
MINIBATCH = 3
_SMALLEST_VALIDATION = 3
SMALLEST_GEPA_BUDGET = 2 * _SMALLEST_VALIDATION + 2 * MINIBATCH


@dataclass(frozen=True)
class GepaBudget:
    metric_calls: int = SMALLEST_GEPA_BUDGET

    @classmethod
    def of(cls, exact: int | None, auto: str, training: int) -> GepaBudget:
        fixed, for_each = AUTO_PRESETS[auto]
        return cls(fixed + for_each * min(training, _MOST_FOR_PRESETS) if exact is None else exact)

    def __post_init__(self) -> None:
        if self.metric_calls < SMALLEST_GEPA_BUDGET:
            remedy = f"Give at least {SMALLEST_GEPA_BUDGET}; 40 tries several."
            raise InputError(f"--max-metric-calls {self.metric_calls} cannot pay for a single proposal. {remedy}")

    def validation_size(self, training: int) -> int:
        """A tenth of the budget, so that validating never crowds out proposing."""
        return min(training, max(_SMALLEST_VALIDATION, self.metric_calls // 10))

    def can_afford_a_proposal(self, spent: int, training: int) -> bool:
        """Parent and child each take a minibatch, and a child that wins is validated."""
        return spent + 2 * MINIBATCH + self.validation_size(training) <= self.metric_calls

    def most_requests(self, training: int) -> tuple[int, int]:
        """To the candidate and to the teacher, whose key is tried first. An unusable proposal costs one minibatch."""
        spare = self.metric_calls - 2 * self.validation_size(training) - 2 * MINIBATCH
        return self.metric_calls, 1 + (1 + spare // MINIBATCH)


@dataclass(frozen=True)
class DemoBudget:
    optimizer: str = "bootstrap-fewshot"
    bootstrapped: int = 3
    labeled: int = 3
    auto: str = "light"

    def __post_init__(self) -> None:
        if not self.bootstrapped and not self.labeled:
            raise InputError("With both demo limits at 0 the bootstrap stage has no demo. Raise one, or skip it.")
        if not self.bootstrapped and self.searches:
            raise InputError("miprov2 needs --max-bootstrapped-demos of 1 or more. Raise it, or use bootstrap-fewshot.")

    @property
    def searches(self) -> bool:
        """Whether it tries demos and instructions on the candidate itself."""
        return self.optimizer == "miprov2"

    def most_requests(self, training: int) -> tuple[int, int]:
        """To the candidate and to the teacher."""
        training = min(training, MOST_LESSONS)
        if not self.searches:
            return 0, training if self.bootstrapped else 0
        candidates = _MIPRO_CANDIDATES[self.auto]
        trials = int(max(4 * math.log2(candidates), 1.5 * candidates))
        validation = int(training * 0.8)
        summaries = 2
        proposals = candidates // 2
        return validation * (1 + trials), training - validation + summaries + proposals


@dataclass(frozen=True)
class RequestOptions:
    """The flags that say how to ask. None leaves the choice to the provider or the roster."""

    ollama_api_base: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    concurrency: int | None = None
    timeout: float | None = None
    retries: int = 5
    needs_key: bool = True  # not for a dry run, which reads only what is public

    @property
    def flags(self) -> dict[str, str]:
        """Those that were given, and that a later command for the same row should repeat."""
        names = ("ollama_api_base", "temperature", "max_tokens", "concurrency", "timeout")
        given = {name: value for name in names if (value := getattr(self, name)) is not None}
        return {f"--{name.replace('_', '-')}": str(value) for name, value in given.items()}


@dataclass(frozen=True)
class Instructions:
    """The wording from which every stage starts."""

    text: str = SyntaxAnalysis.instructions
    path: Path | None = None

    @property
    def file(self) -> str | None:
        return self.path.name.encode(errors="replace").decode() if self.path else None

    @property
    def digest(self) -> str:
        return digest(self.text, 12)

    @classmethod
    def read(cls, path: Path | None) -> Instructions:
        """From plain text, a saved program or a run record."""
        if path is None:
            return cls()
        text = read_text(path, _JSON_LIMIT_MB if path.suffix == ".json" else INSTRUCTIONS_LIMIT_MB).replace(
            "\ufeff", ""
        )
        if path.suffix.lower() == ".json" or re.match(r'\s*\{\s*"', text):
            return cls(_wording_in_json(text, path), path)
        lines = unicodedata.normalize("NFC", text).splitlines()
        text = inspect.cleandoc("\n".join(map(str.rstrip, lines)).strip())  # as DSPy will have it
        if not text or "\0" in text or text.startswith("{\\rtf"):
            raise InputError(f"{path} holds no plain text. Write the instructions there, and save it as UTF-8 text.")
        return cls(text, path)


def _wording_in_json(text: str, path: Path) -> str:
    with suppress(ValueError):
        match json.loads(text):
            case {"predict": {"signature": {"instructions": str(wording)}}} | {"starting_instructions": str(wording)}:
                return wording
    raise InputError(f"{path} is not a saved program. Give an optimized_*.json file, or plain UTF-8 text.")


@dataclass(frozen=True)
class Plan:
    candidates: list[Candidate]
    stages: list[str]  # in the order in which they run
    gepa: GepaBudget
    demos: DemoBudget
    instructions: Instructions
    min_baseline: float | None
    score_teacher: bool
    requests: RequestOptions = field(repr=False)  # this and the rest do not tell one command from another
    jobs: int = field(repr=False)
    margin: float = field(repr=False)

    def asks_teacher(self, stage: str) -> bool:
        return self.demos.bootstrapped > 0 if stage == "bootstrap" else stage != "baseline"

    @property
    def needs_teacher(self) -> bool:
        return self.score_teacher or any(map(self.asks_teacher, self.stages))
