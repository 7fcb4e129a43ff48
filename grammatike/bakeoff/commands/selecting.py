"""Which recorded rows the flags name."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from grammatike import InputError

from ..results import Run
from ..roster import TEACHER


@dataclass(frozen=True)
class RowSelection:
    """Whatever is empty selects all."""

    provider: str | None = None
    labels: Collection[str] = ()
    stages: Collection[str] = ()

    def among(self, runs: Sequence[Run], results_name: str) -> list[Run]:
        usable = [run for run in runs if run.settings and run.provider != TEACHER]
        chosen = [
            run
            for run in usable
            if self.provider in (None, run.provider)
            and (not self.labels or run.label in self.labels)
            and (not self.stages or run.stage in self.stages)
        ]
        if not chosen:
            known = ", ".join(str(run.key) for run in usable) or "none"
            raise InputError(f"{results_name} has no such row with a run record. Run its stage first. It has: {known}.")
        return chosen
