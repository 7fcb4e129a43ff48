"""--analyse: a text, analysed by the chosen row or by the teacher."""

import io
from collections.abc import Iterator
from pathlib import Path

from grammatike import split_sentences
from grammatike.data.drafts import Draft, as_conllu, as_gold_file
from grammatike.inputs import read_text

from ..decision import GOOD
from ..digest import digest
from ..models import ANALYSING, Watcher, connect_teacher, load_environment
from ..plan import Plan, RequestOptions
from ..results import DEFAULT_OUT, Key, ResultsFolder, file_name, migrate, write_analysis
from ..roster import TEACHER
from ..running import RecordedRow, analyse_with_row, analyse_with_teacher, revive
from ..show import Console, counted, grounds, most_promising, trees_page
from .dry_run import NOTHING_DONE, describe_row, describe_teacher
from .selecting import RowSelection
from .workspace import Workspace

TEXT_LIMIT_MB = 5


def analyse_text(
    text: str,
    label: str | None = None,
    provider: str | None = None,
    stage: str | None = None,
    results: str | Path = DEFAULT_OUT,
) -> list[Draft]:
    """Each sentence of the text, analysed by the results file's choice, or by the best of the rows named.

    Keys and addresses come from the environment or .env. Raises InputError if the row cannot be run.
    """
    from model_bakeoff import EXPERIMENT  # a caller in Python has no script to hand it down

    load_environment(Path.cwd())
    sentences = split_sentences(text)
    folder = ResultsFolder(Path(results), EXPERIMENT)
    migrate(folder)
    selection = RowSelection(
        provider or ("huggingface" if label else None), [label] if label else [], [stage] if stage else []
    )
    row, _ = _chosen_row(Workspace(folder, Console(io.StringIO())), selection)
    return analyse_with_row(sentences, row, RequestOptions(), Watcher())


def analyse_file(workspace: Workspace, selection: RowSelection | None, plan: Plan, path: Path) -> bool:
    """With no selection, by the teacher. True if nothing failed."""
    folder = workspace.folder
    console = workspace.console
    sentences = split_sentences(read_text(path, TEXT_LIMIT_MB), str(path))
    row, why = _chosen_row(workspace, selection) if selection else (None, "")
    who = f"{row.run.key}: {why}" if row else "the teacher"
    console.say(f"Analysing {counted(len(sentences), 'sentence')} of {path} with {who}.")
    program = row.program() if row else folder.experiment.program(plan.instructions.text)
    if workspace.is_dry_run:
        passages = [sentence.passage for sentence in sentences]
        if row:
            console.say(describe_row(row, ANALYSING, passages), NOTHING_DONE)
        else:
            console.say(*describe_teacher(workspace, plan, ANALYSING, program, passages), NOTHING_DONE)
        return True
    teacher = None if row else connect_teacher(plan.requests, folder.replies)
    folder.prove_writable()
    with console.progress("analysing", len(sentences)) as progress:
        if row:
            drafts = analyse_with_row(sentences, row, plan.requests, progress)
            key = row.run.key
            model = row.run.model
            program_id = row.run.program_id
        else:
            assert teacher is not None
            drafts = analyse_with_teacher(sentences, program, teacher, folder.replies, progress)
            key = Key(teacher.candidate.label, TEACHER, "baseline")
            model = teacher.candidate.model
            program_id = plan.instructions.digest
    console.say(*_outcome(drafts))
    if not all(draft.failure for draft in drafts):
        origin = digest([folder.places_of(path)[0], key, model, program_id])
        console.say(*_save(drafts, path, key, f"model-labelled by {model}, {key.stage}", origin, folder))
    return not any(draft.failure for draft in drafts)


def _chosen_row(workspace: Workspace, selection: RowSelection) -> tuple[RecordedRow, str]:
    """And why it is that one."""
    folder = workspace.folder
    decision = workspace.decision()
    runs = selection.among([standing.run for standing in decision.standings] or decision.lost, str(folder.csv_path))
    selected = [standing for standing in decision.standings if any(standing.run is run for run in runs)]
    if not selected:
        return revive([max(runs, key=lambda run: run.mean)], folder)[0], "its row is gone from the results file"
    best = most_promising(selected, decision)
    if best is decision.choice:
        why = f"it is the choice{' so far' if decision.step else ''}, being {grounds(best, decision)}"
    elif best.verdict in (*GOOD, "behind"):
        why = f"it is the best selected, and {grounds(best, decision)}"
    else:
        why = f"it is the best selected, with a mean of {best.mean:.3f}, but is not shown to be as good as the teacher"
    return revive([best.run], folder)[0], why


def _outcome(drafts: list[Draft]) -> Iterator[str]:
    failed = [draft for draft in drafts if draft.failure]
    yield from (f"  {draft.sentence.slug}: not analysed: {draft.failure}" for draft in failed)
    doubtful = sum(bool(draft.findings) for draft in drafts)
    findings = f"; {doubtful} have faulty cells, left open as ?" if doubtful else ""
    yield f"Analysed {len(drafts) - len(failed)} of {len(drafts)}{findings}."


def _save(
    drafts: list[Draft], text: Path, key: Key, labelling: str, origin: str, folder: ResultsFolder
) -> Iterator[str]:
    contents = {
        ".txt": as_gold_file(drafts, labelling).encode(),
        ".conllu": as_conllu(drafts).encode(),
        ".html": trees_page(text.name, labelling, drafts),
    }
    name = f"{text.stem}_{file_name(key.label)}_{file_name(key.stage)}"
    stem = write_analysis(folder, name, contents, origin, drafts)
    if stem.name != name:
        yield f"{name} is left as it is: it has been edited, is another analysis, or has sentences that this lacks."
    yield from (f"Wrote {stem}{suffix}" for suffix in contents)
    yield "Open the .html in a browser to read it, and the .txt in an editor to correct it."
