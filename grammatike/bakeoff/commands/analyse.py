"""--analyse: a text, analysed by the chosen row or by the teacher."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path

from grammatike import InputError, read_edition
from grammatike.data.conllu_file import as_conllu
from grammatike.data.drafts import Draft, as_gold_file, draft_of_gold
from grammatike.data.gold_file import is_gold_file, labelling_of, read_gold
from grammatike.data.sentence import Sentence
from grammatike.inputs import read_text

from ..decision import GOOD
from ..digest import digest
from ..models import ANALYSING, Watcher, connect_teacher, load_environment
from ..plan import Plan, RequestOptions
from ..results import DEFAULT_OUT, Key, ResultsFolder, file_name, migrate, write_analysis
from ..roster import TEACHER
from ..running import RecordedRow, analyse_with_row, analyse_with_teacher, revive
from ..show import Console, counted, grounds, most_promising, text_page, what_was_read
from ..split import GOLD_FILE_LIMIT_MB
from .dry_run import NOTHING_DONE, describe_row, describe_teacher
from .selecting import RowSelection
from .workspace import Workspace


def analyse_text(
    text: str | Path,
    label: str | None = None,
    provider: str | None = None,
    stage: str | None = None,
    results: str | Path = DEFAULT_OUT,
) -> list[Draft]:
    """Each sentence of a text or a file, analysed by the results file's choice, or by the best of the rows named.

    Keys and addresses come from the environment or .env. Raises InputError if the text or the row cannot be used.
    """
    from model_bakeoff import EXPERIMENT  # a caller in Python has no script to hand it down

    load_environment(Path.cwd())
    if isinstance(text, Path):
        edition = read_edition(read_text(text, GOLD_FILE_LIMIT_MB), str(text))
    else:
        edition = read_edition(text)
    folder = ResultsFolder(Path(results), EXPERIMENT)
    migrate(folder)
    selection = RowSelection(
        provider or ("huggingface" if label else None), [label] if label else [], [stage] if stage else []
    )
    row, _ = _chosen_row(Workspace(folder, Console(io.StringIO())), selection)
    return analyse_with_row(edition.sentences, row, RequestOptions(), Watcher())


def analyse_file(
    workspace: Workspace, selection: RowSelection | None, plan: Plan, path: Path, limit: int | None
) -> bool:
    """With no selection, by the teacher. True if nothing failed."""
    folder = workspace.folder
    console = workspace.console
    text = read_text(path, GOLD_FILE_LIMIT_MB)
    if is_gold_file(text):
        console.say(*_redraw(workspace, path, text, limit))
        return True
    edition = read_edition(text, str(path))
    sentences = edition.sentences[:limit]
    console.say(*what_was_read(edition, str(path), sentences, shows_the_first=workspace.is_dry_run))
    row, why = _chosen_row(workspace, selection) if selection else (None, "")
    who = f"{row.run.key}: {why}" if row else "the teacher"
    console.say(f"Analysing {counted(len(sentences), 'sentence')} of {path} with {who}.")
    if workspace.is_dry_run:
        console.say(*_describe(workspace, row, plan, sentences), NOTHING_DONE)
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
            program = folder.experiment.program(plan.instructions.text)
            drafts = analyse_with_teacher(sentences, program, teacher, folder.replies, progress)
            key = Key(teacher.candidate.label, TEACHER, "baseline")
            model = teacher.candidate.model
            program_id = plan.instructions.digest
    console.say(*_outcome(drafts))
    if not all(draft.failure for draft in drafts):
        labelling = f"model-labelled by {model}, {key.stage}"
        contents = {".txt": as_gold_file(drafts, labelling).encode()} | _views(path, labelling, drafts)
        name = f"{path.stem}_{file_name(key.label)}_{file_name(key.stage)}"
        origin = digest([folder.places_of(path)[0], key, model, program_id])
        rest = [sentence.passage for sentence in edition.sentences[len(sentences) :]]
        console.say(*_written(name, write_analysis(folder, name, contents, origin, drafts, rest), contents))
        console.say("Read the .html in a browser. Correct the .txt in an editor, and give it to --analyse to redraw.")
    return not any(draft.failure for draft in drafts)


def _describe(
    workspace: Workspace, row: RecordedRow | None, plan: Plan, sentences: Sequence[Sentence]
) -> Iterator[str]:
    passages = [sentence.passage for sentence in sentences if not sentence.problem]
    if passages and row:
        yield describe_row(row, ANALYSING, passages, plan.requests)
    elif passages:
        program = workspace.folder.experiment.program(plan.instructions.text)
        yield from describe_teacher(workspace, plan, ANALYSING, program, passages)


def _redraw(workspace: Workspace, path: Path, text: str, limit: int | None) -> Iterator[str]:
    """A gold file's page and CoNLL-U. If we drafted that file, they take the place of the draft's."""
    folder = workspace.folder
    examples = read_gold(text, str(path))
    drafts = list(map(draft_of_gold, examples[:limit]))
    yield f"{path} is a gold file, so {counted(len(drafts), 'sentence')} will be drawn from it, with no request."
    if workspace.is_dry_run:
        yield NOTHING_DONE
        return
    place = folder.places_of(path)[0]
    drafted = folder.ledger.analysis(path.stem) if place == f"{path.stem}.txt" else None
    origin = drafted.origin if drafted else digest(place)
    contents = _views(path, labelling_of(text), drafts)
    rest = [example.passage for example in examples[len(drafts) :]]
    yield from _written(path.stem, write_analysis(folder, path.stem, contents, origin, drafts, rest), contents)


def _views(path: Path, labelling: str, drafts: Sequence[Draft]) -> dict[str, bytes]:
    return {".conllu": as_conllu(drafts).encode(), ".html": text_page(path.name, labelling, drafts)}


def _written(name: str, stem: Path, contents: dict[str, bytes]) -> Iterator[str]:
    if stem.name != name:
        yield f"{name} is left as it is: it has been edited, is another analysis, or has sentences that this lacks."
    yield from (f"Wrote {stem}{suffix}" for suffix in contents)


def _chosen_row(workspace: Workspace, selection: RowSelection) -> tuple[RecordedRow, str]:
    """And why it is that one."""
    folder = workspace.folder
    decision = workspace.decision()
    if not (decision.lost or any(board.candidates for board in decision.boards)):
        raise InputError(f"No candidate has scores in {folder.csv_path}. Run a stage first, or add --only-teacher.")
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
    sent = (draft for draft in failed if not draft.sentence.problem)
    yield from (f"  {draft.sentence.slug}: not analysed: {draft.failure}" for draft in sent)
    doubtful = sum(bool(draft.findings) for draft in drafts)
    findings = f"; {doubtful} have faulty cells, left open as ?" if doubtful else ""
    yield f"Analysed {len(drafts) - len(failed)} of {len(drafts)}{findings}."
