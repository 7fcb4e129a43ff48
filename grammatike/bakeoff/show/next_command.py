"""The command for a step. It runs as printed, and keeps the settings of the row that it is about."""

import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from grammatike import InputError

from ..decision import BOTH, BOTH_SUFFIX, Contender, Decision, Standing, Step
from ..plan import CONFIRM_LIMIT, DEFAULT_MARGIN, Instructions
from ..results import DEFAULT_OUT, ResultsFolder, Run
from ..roster import TEACHER, listed_candidates
from ..split import BUILT_IN

_OF_THE_SERVER = ("--ollama-api-base", "--concurrency", "--timeout")  # the others are recorded with the row


class NextCommand:
    def __init__(self, decision: Decision, folder: ResultsFolder) -> None:
        self._decision = decision
        self._folder = folder
        self._runs = sorted((it.run for it in decision.standings), key=lambda run: run.finished_at, reverse=True)

    def for_step(self, step: Step) -> list[str]:
        contender = self._decision.contender(step.models[0])
        if step.action == "teacher":
            return [self._stage_command(["--only-teacher"])]
        if step.action == "screen":
            command = self._screening(step)
        elif step.action == "confirm":
            command = self._confirming(contender.standings[step.stage], step.limit)
        else:
            command = self._optimizing(contender, step.stage)
        return [*self._pull(contender), command]

    def for_use(self, choice: Standing) -> list[str]:
        return [self._command([*_server_flags(choice.run), "--analyse", "YOUR_TEXT.txt"])]

    def _pull(self, contender: Contender) -> list[str]:
        """Only the roster's tags are known to be in Ollama's library."""
        listed = listed_candidates(self._folder.experiment.roster, contender.provider)
        models = {standing.run.model for standing in contender.standings.values()}
        tags = [it.model_id for it in listed if (it.model in models if models else it.label == contender.label)]
        return [f"ollama pull {_joined(tags[:1])}"] if tags and contender.provider == "ollama" else []

    def _screening(self, step: Step) -> str:
        provider = step.models[0].provider
        flags = [*_provider_flags(provider), "--stages", "baseline"]
        if len(step.models) < len(self._folder.experiment.roster):
            flags += ["--candidates", *(model.label for model in step.models)]
        latest = next((run for run in self._runs if run.provider == provider), None)
        return self._stage_command(flags + (_server_flags(latest) if latest else []))

    def _optimizing(self, contender: Contender, stage: str) -> str:
        runs = [it.run for name, it in contender.standings.items() if name != BOTH]
        run = next((run for run in runs if run.stage == "baseline"), runs[0])
        label = run.label + BOTH_SUFFIX if stage == BOTH else run.label
        flags = [*self._naming(run, label), "--stages", "bootstrap" if stage == BOTH else stage]
        if stage == BOTH:
            flags += ["--instructions", str(self._folder.program_path(contender.standings["gepa"].run))]
        elif run.instructions_file:
            flags += ["--instructions", str(self._instructions_of(run))]
        latest_first = sorted(runs, key=lambda run: run.finished_at, reverse=True)
        if training := next(filter(None, (self._file(it, "--training") for it in latest_first)), None):
            flags += ["--training", str(training)]
        return self._stage_command(flags + [word for pair in run.flags.items() for word in pair])

    def _naming(self, run: Run, label: str) -> list[str]:
        listed = listed_candidates(self._folder.experiment.roster, run.provider)
        is_listed = any((it.label, it.model) == (run.label, run.model) for it in listed)
        has_its_own_entry = {"api_base_env", "api_key_env", "price"} & set(run.entry or ())
        flags = _provider_flags(run.provider)
        if not (is_listed or has_its_own_entry):
            return [*flags, "--model", run.model, "--label", label]
        return [*flags, "--candidates", run.label, *(["--label", label] if label != run.label else [])]

    def _instructions_of(self, run: Run) -> Path:
        """The user's file, or the run's record if that file has since changed."""
        path = self._file(run, "--instructions") or Path(run.instructions_file or "")
        with suppress(InputError):
            if Instructions.read(path).digest == run.fingerprint.instructions:
                return path
        return self._folder.record_path(run.key)

    def _confirming(self, standing: Standing, limit: int) -> str:
        run = standing.run
        flags = [*_provider_flags(run.provider), "--candidates", run.label, "--stages", run.stage, *_server_flags(run)]
        if limit != CONFIRM_LIMIT:
            flags += ["--limit", str(limit)]
        source = self._sentences_for(standing)
        return self._command([*flags, "--confirm", *([str(source)] if source else [])])

    def _sentences_for(self, standing: Standing) -> Path | None:
        """Those that it was begun on, while they last; or those that the user last confirmed on."""
        if standing.confirmed:
            confirmation = standing.confirmed.confirmation
            return self._folder.locate(confirmation.source) if confirmation.has_more else None
        others = [it.confirmed for it in self._decision.standings if it.confirmed] + self._decision.outdated
        latest = max((it.confirmation for it in others), key=lambda it: it.grown_at, default=None)
        return self._folder.locate(latest.source) if latest else None

    def _file(self, run: Run, flag: str) -> Path | None:
        return self._folder.locate(run.files.get(flag, []))

    def _stage_command(self, flags: list[str]) -> str:
        """On the results file's own sentences."""
        latest = next((run for run in self._runs if run.provider != TEACHER), next(iter(self._runs), None))
        if latest is None or latest.held_out_id.startswith(BUILT_IN):
            return self._command(flags)
        if "--held-out" in latest.files:
            source = self._file(latest, "--held-out") or self._folder.gold_path(latest.fingerprint.held_out)
            flags = [*flags, "--held-out", str(source)]
        return self._command([*flags, "--limit", str(len(latest.examples))], must_name_the_file=True)

    def _command(self, flags: list[str], must_name_the_file: bool = False) -> str:
        before = []
        if must_name_the_file or self._folder.csv_path != DEFAULT_OUT:
            before += ["--out", str(self._folder.csv_path)]
        if self._decision.margin != DEFAULT_MARGIN:
            before += ["--margin", f"{self._decision.margin:g}"]
        script = Path(sys.argv[0])
        program = ["python", sys.argv[0]] if script.suffix == ".py" else ["model-bakeoff"]
        return _joined([*program, *before, *flags])


def _provider_flags(provider: str) -> list[str]:
    return [] if provider == "huggingface" else ["--provider", provider]


def _server_flags(run: Run) -> list[str]:
    return [word for flag, value in run.flags.items() if flag in _OF_THE_SERVER for word in (flag, value)]


def _joined(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
