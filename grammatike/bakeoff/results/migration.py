"""Folders of releases before 0.3, brought into today's form.

Everything is copied before anything is deleted, and copying twice changes nothing. So after a kill it runs again.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from pathlib import Path, PurePath

from grammatike import InputError
from grammatike.data.gold_file import read_gold, write_gold

from ..digest import digest
from ..models import ANALYSING, CONFIRMING, TEACHING, Answerer, FormerReply, Reply, stage_purpose
from .confirmations import Confirmation, Pair
from .files import write_atomically
from .folder import ResultsFolder, read_run, write_run
from .runs import ExampleResult, Places, Run, RunSummary

_OF_THE_TEACHER = ("teacher_solutions.jsonl", "teacher_answers.jsonl", "teacher_solutions.jsonl.lock")
_OF_CONFIRMING = ("*.json", "*/*.json", "journals/*.jsonl", "gold_*.txt", "lock")
_OF_THE_RECORDS = ("earlier/*", "pending/*.json", "rescored/*.json", "journals/*.jsonl", "providers.txt*")
_NOTES = ("analyses.txt", "held_out_source.txt", "held_out.txt")  # last, since the rest is read with their help
_ROW_JOURNAL = re.compile(r"(confirm|analyse)(?:-[a-z]+)?(?:-(\d+))?_.*")


class _FormerConfirmation(Run):
    """A run record with more keys."""

    confirms: datetime
    confirmed_on: str | None = None
    teacher_examples: list[ExampleResult]


def migrate(folder: ResultsFolder) -> None:
    if not _former_files(folder):
        return
    with folder.locked():
        _copy_runs(folder)
        _copy_confirmations(folder)
        _copy_replies(folder)
        _copy_pins(folder)
        for path in _former_files(folder):
            path.unlink(missing_ok=True)  # the teacher's are shared with other results files
        for parent in folder.records, _confirmed_records(folder):
            for name in "earlier", "pending", "rescored", "journals":
                _remove_if_empty(parent / name)
        _remove_if_empty(_confirmed_records(folder))


def _remove_if_empty(path: Path) -> None:
    with suppress(OSError):
        path.rmdir()


def _confirmed_records(folder: ResultsFolder) -> Path:
    return folder.home / f"{folder.confirmed_path.stem}_records"


def _former_files(folder: ResultsFolder) -> list[Path]:
    """In the order in which they may be deleted."""
    places = [(folder.home, _OF_THE_TEACHER), (folder.records, _OF_THE_RECORDS + _NOTES)]
    if not (_confirmed_records(folder) / "ledger.sqlite").exists():  # else it is a results file's own, by that name
        places.insert(0, (_confirmed_records(folder), _OF_CONFIRMING))
    paths = (path for parent, patterns in places for pattern in patterns for path in sorted(parent.glob(pattern)))
    return [path for path in paths if path.is_file()]


def _note(folder: ResultsFolder, name: str) -> str:
    path = folder.records / name
    return os.fsdecode(path.read_bytes()).strip() if path.is_file() else ""


def _places(folder: ResultsFolder, absolute: str | None) -> Places:
    """The folder may have been moved since, with the file inside it."""
    if not absolute:
        return []
    parts = PurePath(absolute).parts
    inside = (folder.home.joinpath(*parts[start:]) for start in range(1, len(parts)))
    return folder.places_of(next((path for path in inside if path.exists()), Path(absolute)))


def _copy_runs(folder: ResultsFolder) -> None:
    held_out = _places(folder, _note(folder, "held_out_source.txt"))
    for pattern in "*.json", "earlier/*", "pending/*.json":
        for path in sorted(filter(Path.is_file, folder.records.glob(pattern))):
            run = read_run(path, Run)
            if run is None:
                if path.parent != folder.records:
                    write_atomically(folder.history / path.name, path.read_bytes())
                continue
            if held_out:
                run.files = {"--held-out": held_out} | run.files
            if not pattern.startswith("pending"):
                folder.ledger.note_merged(folder.history_path(run).name)
            if not folder.history_path(run).exists():
                folder.add_run(run)
            if path.parent == folder.records:
                write_run(path, _as_last_scored(run, path))


def _as_last_scored[Kind: Run](run: Kind, path: Path) -> Kind:
    rescored = read_run(path.parent / "rescored" / path.name, type(run))
    if rescored and rescored.finished_at == run.finished_at:
        return rescored.model_copy(update={"files": run.files})
    return run


def _copy_confirmations(folder: ResultsFolder) -> None:
    records = _confirmed_records(folder)
    paths = [path for pattern in ("*.json", "earlier/*.json", "pending/*.json") for path in records.glob(pattern)]
    runs = (read_run(path, RunSummary) for path in folder.history.glob("*.json")) if paths else ()
    program_ids = {(run.key, run.finished_at): run.program_id for run in runs if run}
    copied = {confirmation.id for confirmation in folder.ledger.confirmations()}
    for path in paths:
        former = read_run(path, _FormerConfirmation)
        confirmation = _confirmation(folder, _as_last_scored(former, path), program_ids) if former else None
        if confirmation is None:
            write_atomically(folder.history / f"confirmed_{path.name}", path.read_bytes())
        elif confirmation.id not in copied:
            folder.ledger.keep_confirmation(confirmation)


def _confirmation(folder: ResultsFolder, former: _FormerConfirmation, program_ids: dict) -> Confirmation | None:
    """None if its gold is lost."""
    path = _confirmed_records(folder) / folder.gold_path(former.fingerprint.held_out).name
    try:
        gold = {example.slug: example for example in read_gold(path.read_text("utf-8"), str(path), check=False)}
        pairs = [
            Pair(gold=write_gold([gold[ours.slug]]), ours=ours, teachers=teachers)
            for ours, teachers in zip(former.examples, former.teacher_examples, strict=True)
        ]
    except OSError, InputError, KeyError:
        return None
    teacher = Answerer(model=former.teacher_model or "", address=former.teacher_address)
    return Confirmation(
        **former.names,
        id=digest([former.key, str(former.finished_at)]),
        program_id=program_ids.get((former.key, former.confirms), ""),
        answerer=former.answerer,
        teacher=teacher.served(former.teacher_serving.provider, former.teacher_serving.model),
        price=former.serving.price,
        teacher_price=former.teacher_serving.price,
        source_name=former.held_out_name,
        source=_places(folder, former.confirmed_on),
        tried=len(pairs),
        scorer=former.fingerprint.scorer,
        grown_at=former.finished_at,
        pairs=pairs,
    )


def _copy_replies(folder: ResultsFolder) -> None:
    held_out_id = _note(folder, "held_out.txt").partition(" ")[0]
    for path in _former_files(folder):
        if path.suffix == ".jsonl":
            folder.replies.add_former(_journal(path, held_out_id))


def _journal(path: Path, held_out_id: str) -> Iterator[FormerReply]:
    """A line torn by a kill is skipped."""
    replies: dict[str, FormerReply] = {}
    is_finished = False
    for line in path.read_bytes().split(b"\n"):
        with suppress(ValueError, TypeError, KeyError, AttributeError):
            entry = json.loads(line)
            is_finished |= "finished_by" in entry
            for key in replies.keys() & entry.get("forget", ()):
                replies[key] = replies[key]._replace(is_retired=True)
            if "key" in entry:
                reply = Reply(**entry["reply"])
                replies[entry["key"]] = FormerReply(
                    purpose=_purpose(path, reply, held_out_id),
                    key=entry["key"],
                    received=entry.get("time", path.stat().st_mtime),
                    elapsed=entry["at"],
                    reply=json.dumps(asdict(reply), ensure_ascii=False),
                    is_retired=False,
                )
    return (reply._replace(is_retired=reply.is_retired or is_finished) for reply in replies.values())


def _purpose(journal: Path, reply: Reply, held_out_id: str) -> str:
    if journal.name in _OF_THE_TEACHER:
        return TEACHING
    if not (match := _ROW_JOURNAL.fullmatch(journal.stem)):
        return stage_purpose(journal.stem, held_out_id)
    is_identified = Answerer(model="", served_name=reply.served_as).is_identified
    era = "" if is_identified else match[2] or ""
    return (CONFIRMING if match[1] == "confirm" else ANALYSING) + era


def _copy_pins(folder: ResultsFolder) -> None:
    for line in _note(folder, "providers.txt").lstrip("\ufeff").splitlines():
        subject, _, provider = line.partition("\t")
        if provider.strip():
            folder.replies.pin(subject, provider.strip())
