"""What the script hands down. Nothing below it keeps a copy of these."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import dspy

from grammatike.scheme import Analysis

from .roster import Entry

type Metric = Callable[[dspy.Example, Analysis], dspy.Prediction]


@dataclass(frozen=True)
class Experiment:
    roster: Sequence[Entry]
    stages: Mapping[str, Callable[[Any], dspy.Module]]  # in the order in which they run
    program: Callable[[str], dspy.Module]  # from instructions
    metric: Metric

    @property
    def labels(self) -> list[str]:
        return [entry.get("label", "") for entry in self.roster]
