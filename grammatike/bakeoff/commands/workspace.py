"""A results folder as a command uses it: merged, decided upon, and shown."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass

import dspy

from grammatike import GOLD_EXAMPLES, InputError

from ..decision import Decision, Evidence, decide
from ..models import configured_teacher
from ..plan import DEFAULT_MARGIN
from ..results import Replaced, Rescorer, ResultsFolder, RunSummary, merge_confirmed, merge_new_runs, restore
from ..roster import Candidate
from ..show import OUTDATED, Console, confirmed_cells, screen, what_was_replaced, write_report
from ..split import read_source


@dataclass
class Workspace:
    folder: ResultsFolder
    console: Console
    margin: float = DEFAULT_MARGIN
    ollama_api_base: str | None = None
    is_dry_run: bool = False
    gold: Sequence[dspy.Example] | None = None  # today's, if the command has read it

    def todays_gold(self) -> Sequence[dspy.Example]:
        """By default, from the latest run's --held-out. Raises InputError if that has mistakes."""
        if self.gold is None:
            latest = self.folder.latest_scored()
            path = self.folder.locate(latest.files.get("--held-out", [])) if latest else None
            self.gold = read_source(path).examples if path else GOLD_EXAMPLES
        return self.gold

    def recorded_candidates(self) -> list[Candidate]:
        """The latest last, and those with scores after those without."""
        runs = sorted(self.folder.current(RunSummary), key=lambda run: bool(run.examples))
        return [self.folder.candidate_of(run) for run in runs]

    def merge(self, console: Console | None = None) -> bool:
        """Every new run goes into the CSV, keyed by (label, provider, stage). False if that has to wait."""
        console = console or self.console
        try:
            with self._lock():
                _announce(merge_new_runs(self.folder), console)
        except (InputError, OSError) as error:
            console.say(f"  {self.folder.csv_path} could not be updated: {error}")
            console.say(
                "  Close it in any spreadsheet. Finished stages are kept: the next run, or --report, merges them."
            )
            return False
        return True

    def restore(self) -> None:
        self.merge()
        with self._lock():
            _announce(restore(self.folder, Rescorer(self.folder, self.todays_gold()).runs()), self.console)

    def decision(self) -> Decision:
        with suppress(InputError):  # while the gold is half corrected and will not open, the kept copy serves
            self.todays_gold()
        with self._lock():
            return self._decide(Rescorer(self.folder, self.gold or [], self.is_dry_run))

    def publish(self, is_shown: bool = True) -> bool:
        """Bring the confirmed CSV and the report up to date, and show the screen. False if they could not be."""
        rescorer = Rescorer(self.folder, self.todays_gold())
        lines = []
        try:
            with self.folder.locked():  # or a slower command could replace a newer report
                decision = self._decide(rescorer)
                lines = screen(decision, self.folder) if is_shown else []
                write_report(self.folder, decision, rescorer.gold_of)
                merge_confirmed(self.folder, _confirmed_rows(decision))
        except (InputError, OSError) as error:
            self.console.say(
                f"The report could not be refreshed: {error}", "Close it if it is open, then run --report."
            )
            return False
        finally:
            self.console.say(*lines)
        return True

    def _decide(self, rescorer: Rescorer) -> Decision:
        if teacher := configured_teacher(self.ollama_api_base):
            # A candidate may be the same model, sampled otherwise.
            teacher = self.folder.replies.as_last_seen(teacher).model_copy(update={"sampling": None})
        evidence = Evidence(rescorer.runs(), rescorer.confirmations(), self.folder.results().rows, teacher)
        return decide(evidence, self.margin, self.folder.experiment)

    def _lock(self) -> AbstractContextManager[None]:
        needs_no_lock = self.is_dry_run or not self.folder.records.is_dir()
        return nullcontext() if needs_no_lock else self.folder.locked()


def _announce(replaced: Iterable[Replaced], console: Console) -> None:
    console.say(*(line for each in replaced for line in what_was_replaced(each)))


def _confirmed_rows(decision: Decision) -> list[dict[str, str]]:
    rows = {it.confirmation.key: confirmed_cells(it, OUTDATED) for it in decision.outdated}
    for standing in decision.standings:
        if standing.confirmed:
            rows[standing.run.key] = confirmed_cells(standing.confirmed, standing.verdict or "")
    return list(rows.values())
