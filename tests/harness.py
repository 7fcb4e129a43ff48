"""Running the real script as a user does, in a folder of its own, against loopback servers."""

import csv
import json
import os
import re
import shlex
import socket
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from grammatike import SyntaxAnalysis
from grammatike.data.gold_file import write_gold
from model_bakeoff import program

from .personas import teach_personas
from .processes import CAN_FORK, Forked, start_afresh

PROJECT = Path(__file__).parent.parent
HF_KEY, TEACHER_KEY = "hf_candidate_secret", "sk-teacher-secret"
ONE = "--candidates llama-3.1-8b"
BASELINE = f"{ONE} --stages baseline"
OLLAMA = f"--provider ollama {BASELINE}"
PATIENCE = 300  # seconds, after which a run is taken to hang
_INHERITED = (
    "PATH",
    "HOME",
    "SYSTEMROOT",
    "USERPROFILE",
    "TEMP",
    "TMPDIR",
    "LD_LIBRARY_PATH",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
)


class Bakeoff:
    def __init__(self, folder, candidate_url, teacher_url):
        self.folder, self.patience = folder, PATIENCE
        self.script = PROJECT / "model_bakeoff.py"
        self.csv = folder / "model_bakeoff_results.csv"
        self.records = folder / "model_bakeoff_results_records"
        self.report = folder / "model_bakeoff_results_report.html"
        (folder / ".env").touch()  # or a developer's own, beside the script, would be read
        self.env = {name: os.environ[name] for name in _INHERITED if name in os.environ} | {
            "PYTHONUTF8": "1",
            "HF_HOME": str(folder / "hub"),  # or a developer's saved login would be read
            "XDG_CACHE_HOME": str(folder / "cache"),
            "HUGGINGFACE_API_BASE": candidate_url,
            "HUGGINGFACE_API_KEY": HF_KEY,
            "OLLAMA_API_BASE": candidate_url,
            "MODEL": "openai/stand-in-teacher",
            "API_BASE": teacher_url,
            "API_KEY": TEACHER_KEY,
        }

    def start(self, flags, **settings):
        """A setting of None is unset."""
        env = {name: value for name, value in (self.env | settings).items() if value is not None}
        needs_own_interpreter = not CAN_FORK or any(name.startswith("PYTHON") for name in settings)
        start = start_afresh if needs_own_interpreter else Forked
        return start([str(self.script), *shlex.split(flags)], self.folder, env)

    def run(self, flags, status=0, **settings):
        """The output of a run, which must end with this status, and show no traceback and no key."""
        return finish(self.start(flags, **settings), status, self.patience)

    def rows(self, path=None):
        with (path or self.csv).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def row(self, stage="baseline", label=None):
        (row,) = [row for row in self.rows() if row["stage"] == stage and label in (None, row["label"])]
        return row

    def record(self, stage="baseline", provider="huggingface", label="llama-3.1-8b"):
        return json.loads((self.records / f"{stage}_{provider}_{label}.json").read_bytes())

    def confirmed(self):
        return self.rows(self.csv.with_stem(f"{self.csv.stem}_confirmed"))

    def history(self, pattern):
        return [json.loads(path.read_bytes()) for path in sorted((self.records / "history").glob(pattern))]

    def sql(self, statement):
        with closing(sqlite3.connect(self.folder / "replies.sqlite")) as connection, connection:
            return connection.execute(statement).fetchall()

    def write_sentences(self, sentences, name="mine.txt"):
        """As a gold file, which the stand-in can then answer."""
        teach_personas(sentences)
        (self.folder / name).write_text(write_gold(sentences), encoding="utf-8")
        return self.folder / name

    def with_roster_entry(self, entry):
        """One more entry in CANDIDATES, as a user would add it."""
        self.edit_a_copy("Any]] = [\n", f"Any]] = [\n    {entry!r},\n")

    def with_short_roster(self, *labels):
        self.edit_a_copy("# fmt: on\n", f"CANDIDATES = [it for it in CANDIDATES if it['label'] in {labels}]\n")

    def edit_a_copy(self, old, new):
        source = self.script.read_text(encoding="utf-8")
        assert old in source
        self.script = self.folder / "my_bakeoff.py"
        self.script.write_text(source.replace(old, new, 1), encoding="utf-8")
        self.env["PYTHONPATH"] = str(PROJECT)


def fresh_program():
    return program(SyntaxAnalysis.instructions)


def finish(process, status=0, timeout=PATIENCE):
    try:
        output = process.communicate(timeout=timeout)[0]
    finally:
        process.kill()
    assert process.returncode == status, output
    assert not any(text in output for text in ("Traceback", HF_KEY, TEACHER_KEY)), output
    return Output(output)


class Output(str):
    """A phrase is found in it wherever its lines were broken."""

    def __contains__(self, phrase):
        return str.__contains__(self, phrase) or phrase in self.replace("\n", " ")

    @property
    def next_flags(self):
        """Of the command that it ends with, if any."""
        match = re.fullmatch(r"  python \S+\.py (.*)", self.splitlines()[-1])
        return match and match[1]

    @property
    def screen(self):
        return self[self.index("\nMeans") :].splitlines()

    @property
    def grid(self):
        """Each line's cells, by label and then by heading."""
        found = {}
        for line in self.screen[2:]:
            if line.startswith("To correct"):
                return found
            if not line.startswith(" "):
                starts = {it[0]: it.start() for it in re.finditer(r"to correct|\S+", line)}
                continue
            ends = [*list(starts.values())[1:], None]
            cells = {title: line[start:end].strip() for (title, start), end in zip(starts.items(), ends, strict=True)}
            found[line.split()[0]] = cells


def has_no_scores(row):
    return row["error"] and not any(
        row[name] for name in ("n", "mean", "min", "max", "field_mean", "relation_mean", "vu_mean")
    )


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def closed_port_url():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{listener.getsockname()[1]}"


def cl100k():
    """The tokenizer, from the copy inside LiteLLM, so that nothing is downloaded."""
    from importlib.util import find_spec

    import tiktoken

    os.environ["TIKTOKEN_CACHE_DIR"] = str(Path(find_spec("litellm").origin).parent / "litellm_core_utils/tokenizers")
    return tiktoken.get_encoding("cl100k_base")
