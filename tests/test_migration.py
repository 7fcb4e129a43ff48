"""Folders as releases 0.1.0 and 0.2.2 left them open whole. Their replies came from the stand-in."""

import json
import os
import shutil
import time
from itertools import count
from pathlib import Path

import pytest

from grammatike import GOLD_EXAMPLES
from grammatike.bakeoff.results import ResultsFolder, migrate
from model_bakeoff import EXPERIMENT

from . import personas
from .fixtures.made_up_sentences import made_up_sentences
from .harness import PROJECT

AS_THEN = "--out r.csv --held-out mine.txt --instructions wording.txt"
FORMER_NAMES = {"earlier", "pending", "rescored", "journals", "providers.txt", "r_confirmed_records"}


def unpack(name, folder):
    """As if written a moment ago, since the replies of an unfinished stage expire."""
    shutil.copytree(PROJECT / "tests/fixtures" / name, folder, dirs_exist_ok=True, copy_function=shutil.copy)
    for journal in folder.rglob("*.jsonl"):
        entries = [json.loads(line) for line in journal.read_bytes().splitlines() if line.strip()]
        entries = [entry | {"time": time.time()} if "time" in entry else entry for entry in entries]
        journal.write_text("".join(f"{json.dumps(entry)}\n" for entry in entries), encoding="utf-8")


@pytest.fixture
def as_then(bakeoff, server):
    """The address at which the stored replies were given."""
    personas.teach_personas(made_up_sentences(20))
    address = "https://stand-in.test/v1"
    bakeoff.env |= server.pose_as("stand-in.test", bakeoff.folder)
    bakeoff.env |= {"HUGGINGFACE_API_BASE": address, "API_BASE": address, "NO_PROXY": ""}
    bakeoff.csv = bakeoff.folder / "r.csv"
    server.headers = lambda request: {} if "teacher" in request.model else {"x-inference-provider": "novita"}
    server.respond = personas.teacher


@pytest.mark.parametrize("name", ["format_1_unfinished", "format_2"])
def test_an_unfinished_stage_resumes_and_the_teachers_solutions_serve(bakeoff, server, as_then, name):
    unpack(name, bakeoff.folder)
    before = [row for row in bakeoff.rows() if row["mean"]]
    lines = (bakeoff.folder / "teacher_solutions.jsonl").read_bytes().splitlines()
    solutions = {json.loads(line)["reply"]["text"] for line in lines}
    bakeoff.run(f"--candidates qwen-8b --stages baseline {AS_THEN}")
    assert len(server.requests) == 1 and all(row in bakeoff.rows() for row in before)
    bakeoff.run(f"--candidates qwen-8b --stages bootstrap --max-bootstrapped-demos 22 {AS_THEN}")
    solved_again = {personas.perfect(request) for request in server.requests if "teacher" in request.model}
    assert len(solved_again) < 22 and not solved_again & solutions
    left = list(bakeoff.folder.rglob("*"))
    assert not [path for path in left if path.name in FORMER_NAMES or ".jsonl" in path.name]


def test_verdicts_pins_pending_runs_and_kept_answers_come_through(bakeoff, server, as_then):
    unpack("format_2", bakeoff.folder)
    (before,) = bakeoff.confirmed()
    output = bakeoff.run("--out r.csv --report")
    (after,) = bakeoff.confirmed()
    assert all(after[name] == before[name] for name in ("verdict", "n", "teacher", "teacher_mean"))
    assert output.grid["llama-3.1-8b"]["baseline"] and bakeoff.row(label="phi-4-mini")["mean"]
    assert len(list(bakeoff.folder.glob("r_records/history/*baseline_huggingface_llama*"))) == 2

    row = "--out r.csv --candidates llama-3.1-8b --stages baseline"
    (bakeoff.folder / "text.txt").write_text("\n".join(it.passage for it in GOLD_EXAMPLES[:2]), encoding="utf-8")
    assert "behind the teacher" in bakeoff.run(f"{row} --confirm prose.txt")
    assert "Analysed 2 of 2" in bakeoff.run(f"{row} --analyse text.txt") and not server.requests
    bakeoff.run(f"{row} --held-out mine.txt")
    assert {request.model.rpartition(":")[2] for request in server.requests} == {"novita"}


def contents(home):
    folder = ResultsFolder(home / "r.csv", EXPERIMENT)
    files = {path.relative_to(home): path.read_bytes() for path in home.rglob("*.json")}
    replies = folder.replies.database.read("SELECT purpose, prompt, reply, is_retired FROM replies ORDER BY 1, 2, 3")
    pins = folder.replies.database.read("SELECT * FROM pins")
    return files, replies, pins, folder.ledger.confirmations(), folder.ledger.merged_runs()


def test_a_kill_at_any_write_or_deletion_loses_nothing(tmp_path, monkeypatch):
    class Killed(BaseException):
        pass

    def dying_at(moment):
        steps = count()

        def wrap(function):
            def step(*arguments, **options):
                if next(steps) >= moment:
                    raise Killed
                return function(*arguments, **options)

            return step

        return wrap

    home = tmp_path / "folder"
    unpack("format_2", home)
    migrate(ResultsFolder(home / "r.csv", EXPERIMENT))
    whole = contents(home)
    for moment in count():
        shutil.rmtree(home)
        unpack("format_2", home)
        with monkeypatch.context() as patch:
            wrap = dying_at(moment)
            patch.setattr(os, "fsync", wrap(os.fsync))
            patch.setattr(Path, "unlink", wrap(Path.unlink))
            try:
                migrate(ResultsFolder(home / "r.csv", EXPERIMENT))
                break
            except Killed:
                pass
        migrate(ResultsFolder(home / "r.csv", EXPERIMENT))
        assert contents(home) == whole, moment
    assert moment > 20
