"""The commands that users are promised, run as they are written."""

import re
import subprocess
import sys

import pytest

from .harness import ONE, PROJECT
from .personas import HINT, learner, quick_learner

README = (PROJECT / "README.md").read_text(encoding="utf-8")
SHORT_ROSTER = "llama-3.1-8b", "gpt-oss-20b"
# Each command, and how many rows with scores it leaves on the short roster.
CONTRACT = {
    "--stages baseline": 2,
    "--stages baseline gepa bootstrap": 6,
    "--candidates llama-3.1-8b gpt-oss-20b": 6,
    "--min-baseline-to-optimize 0.3": 6,
    "--provider ollama --candidates llama-3.1-8b --stages baseline": 1,
    "--provider ollama --candidates gpt-oss-20b --stages baseline": 1,
    "--provider ollama --candidates llama-3.1-8b --stages gepa bootstrap": 2,
    "--provider ollama --model ollama_chat/llama3.1:8b-instruct-q8_0 --label llama-3.1-8b-q8": 3,
    "--auto medium": 6,
    "--max-metric-calls 40": 6,
    "--bootstrap-optimizer miprov2": 6,
    "--max-bootstrapped-demos 4 --max-labeled-demos 4": 6,
    "--out results.csv": 6,
}


@pytest.mark.parametrize(("flags", "rows"), [*CONTRACT.items(), pytest.param("", 30, id="the whole roster")])
def test_command(bakeoff, server, flags, rows):
    server.respond = quick_learner
    if flags:
        bakeoff.with_short_roster(*SHORT_ROSTER)
    bakeoff.run(flags)
    path = bakeoff.folder / "results.csv" if "--out" in flags else bakeoff.csv
    written = bakeoff.rows(path)
    assert [row["error"] for row in written] == [""] * rows
    assert all((row["mean"] == "1.0000") == (row["stage"] != "baseline") and row["mean"] for row in written)
    programs = {
        "optimized_{label}_{provider}_{stage}.json".format(**row) for row in written if row["stage"] != "baseline"
    }
    assert {path.name for path in bakeoff.folder.glob("optimized_*")} == programs


def test_every_command_in_the_manual_is_accepted():
    from model_bakeoff import build_parser

    manual = README + "".join(path.read_text(encoding="utf-8") for path in PROJECT.glob("docs/*.md"))
    commands = re.findall(r"python model_bakeoff\.py (--[^`#\n\[\\]*)", manual)
    assert len(commands) > 5
    for flags in set(commands) - {"--help"}:
        assert build_parser().parse_args(flags.split())


def run_python(bakeoff, source):
    env = bakeoff.env | {"PYTHONPATH": str(PROJECT), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    command = [sys.executable, "-c", source]
    result = subprocess.run(command, cwd=bakeoff.folder, env=env, capture_output=True, encoding="utf-8", check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("release", ["this", "0.1.0"])
def test_the_readmes_example_analyses_new_greek_with_the_winner(bakeoff, server, release):
    server.respond = learner
    bakeoff.run(f"--provider ollama {ONE} --stages gepa --max-metric-calls 12")
    (example,) = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    if release == "0.1.0":
        example = (PROJECT / "tests/fixtures/format_1/readme_example.txt").read_text(encoding="utf-8")
    reply = "No plan.\n<tokengraph>\n| t0 | ὁ | lexical | ὁ | t2 | t1 | article |\n</tokengraph>"
    server.respond = lambda request: reply
    assert "ὁ ὁ article t1" in run_python(bakeoff, example.replace("http://localhost:11434", server.url))
    assert HINT in server.requests[-1].text
    assert (server.requests[-1].body["truncate"], server.requests[-1].body["shift"]) == (False, False)
