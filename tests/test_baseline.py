"""The baseline stage, through the script."""

import re
import subprocess
import sys
import threading

import pytest

from grammatike.bakeoff.results.csv_file import COLUMNS
from model_bakeoff import CANDIDATES

from .fixtures.gold_examples import HELD_OUT
from .harness import BASELINE, HF_KEY, OLLAMA, ONE, PROJECT
from .personas import perfect
from .stand_in import CutOff, Stream, delta

NO_TEACHER = {"MODEL": None, "API_BASE": None, "API_KEY": None}


@pytest.mark.parametrize(
    ("flags", "provider", "model"),
    [
        (BASELINE, "huggingface", "huggingface/meta-llama/Llama-3.1-8B-Instruct"),
        (OLLAMA, "ollama", "ollama_chat/llama3.1:8b"),
    ],
)
def test_perfect_answers_score_one_in_ten_requests(bakeoff, server, flags, provider, model):
    output = bakeoff.run(flags, **NO_TEACHER)
    row = bakeoff.row()
    assert list(row) == list(COLUMNS)
    assert float(row.pop("elapsed_s")) >= 0
    assert list(row.values()) == [
        "llama-3.1-8b",
        provider,
        model,
        "Meta Llama",
        "~8B",
        "baseline",
        "10",
        *["1.0000"] * 6,
        "10",
        "",
        "",
    ]
    assert sorted(request.passage for request in server.requests) == sorted(example.passage for example in HELD_OUT)
    assert {request.key for request in server.requests} == {HF_KEY if provider == "huggingface" else None}
    assert all(example.construction in output for example in HELD_OUT)
    record = bakeoff.record(provider=provider)
    assert (record["format_version"], record["libraries"]["dspy"][:3]) == (2, "3.5")
    assert "<tokengraph>" in record["examples"][0]["reply"]["text"]


@pytest.mark.parametrize("flags", [BASELINE, OLLAMA])
def test_known_mistakes_give_the_score_worked_out_on_paper(bakeoff, server, flags):
    spoil = {
        # 22 words and two marks: 67 of 68 fields, 24 of 26 relations, 3 of 4 types.
        HELD_OUT[0].passage: lambda text: (
            text.replace("|βόσκημα|", "|θήρ|")
            .replace("genitive >", "dative >")
            .replace("transitive active", "intransitive")
        ),
        HELD_OUT[1].passage: lambda text: "It is all Greek to me.",
        HELD_OUT[2].passage: lambda text: "",
        HELD_OUT[3].passage: CutOff,
    }
    server.respond = lambda request: spoil.get(request.passage, str)(perfect(request))
    output = bakeoff.run(flags)
    first = 0.2 * 67 / 68 + 0.5 * 24 / 26 + 0.3 * 3 / 4
    row = bakeoff.row()
    assert [row[name] for name in ("mean", "field_mean", "relation_mean", "vu_mean", "min", "max")] == [
        f"{value:.4f}" for value in ((6 + first) / 10, (6 + 67 / 68) / 10, (6 + 24 / 26) / 10, 0.675, 0, 1)
    ]
    assert (row["n"], row["n_calls"], len(server.requests)) == ("10", "10", 10)
    for example, outcome in zip(HELD_OUT[1:4], ["unparseable", "empty", "cut off"], strict=True):
        assert f"{example.slug}: {outcome}" in output


def test_trouble_with_form_is_shown_beside_the_score(bakeoff, server):
    def respond(request):
        if request.passage == HELD_OUT[0].passage:
            return "Alas, I have no Greek."
        if request.passage == HELD_OUT[1].passage:
            return Stream([delta(reasoning=perfect(request)), delta(None, "stop")])
        return perfect(request).replace("article >", "determiner >", 1)

    server.respond = respond
    output = bakeoff.run(BASELINE)
    assert re.search(r"form, not with Greek: 8 of \d+ labels unknown\.", output)
    assert "It begins: Alas, I have no Greek." in output and "baseline_huggingface_llama-3.1-8b.json" in output
    assert "1 answers came only in the reasoning field" in output and bakeoff.row()["max"] == "1.0000"


def test_roster_is_sorted_and_each_model_gets_its_own_settings(bakeoff, server):
    server.cost = 0.00002
    bakeoff.run("--candidates gpt-oss-120b --stages baseline")
    bakeoff.run("--stages baseline")
    assert [row["label"] for row in bakeoff.rows()] == [entry["label"] for entry in CANDIDATES]
    assert {row["total_cost"] for row in bakeoff.rows()} == {"0.0002"}
    assert len(server.requests) == 110, "a finished stage is measured afresh"
    sent = {request.model.partition("/")[2]: request.body for request in server.requests}
    models = "Phi-4-mini-instruct", "DeepSeek-R1-Distill-Llama-8B", "gpt-oss-20b"
    assert [(sent[name]["temperature"], sent[name]["max_tokens"], sent[name]["seed"]) for name in models] == [
        (0, 2048, 1),
        (0.6, 18432, 1),
        (1.0, 18432, 1),
    ]


def test_flags_override_the_settings_and_a_reported_zero_cost_is_unknown(bakeoff, server):
    server.cost = 0
    bakeoff.run("--candidates gpt-oss-20b --stages baseline --temperature 0 --max-tokens 99 --concurrency 1")
    assert {(request.body["temperature"], request.body["max_tokens"]) for request in server.requests} == {(0, 99)}
    assert (server.most_in_flight, bakeoff.row()["total_cost"]) == (1, "")


@pytest.mark.parametrize(("flags", "at_once"), [("", 10), ("--jobs 2", 20)])
def test_examples_are_asked_together_and_candidates_in_turn_unless_jobs_says_so(bakeoff, server, flags, at_once):
    everyone = threading.Barrier(at_once, timeout=60)
    server.respond = lambda request: (everyone.wait(), perfect(request))[1]
    output = bakeoff.run(f"--candidates qwen-8b phi-4-mini --stages baseline {flags}")
    assert server.most_in_flight == at_once
    blocks = [block for block in output.split("\n\n") if ", baseline: " in block]
    assert [block.count("field_mean") for block in blocks] == [1, 1]


def test_ollama_is_told_never_to_cut_and_keeps_one_context(bakeoff, server):
    bakeoff.run(OLLAMA, OLLAMA_API_BASE=server.url.removeprefix("http://") + "/v1/")
    options = {"num_ctx": 8192, "num_predict": 2048, "temperature": 0, "seed": 1, "repeat_penalty": 1}
    assert [
        (request.body["truncate"], request.body["shift"], request.body["options"]) for request in server.requests
    ] == [(False, False, options)] * 10
    assert server.most_in_flight == 1
    assert bakeoff.record(provider="ollama")["settings"]["digest"] == "digest-1"


def test_an_ollama_model_that_can_think_gets_room_to(bakeoff, server):
    server.capabilities = ["completion", "thinking"]
    bakeoff.run(
        f"--provider ollama --model llama3.1:8b --label mine --stages baseline --ollama-api-base {server.url}",
        OLLAMA_API_BASE=None,
    )
    assert {
        (request.body["options"]["num_predict"], request.body["options"]["num_ctx"]) for request in server.requests
    } == {(18432, 24576)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_env_file_as_windows_saves_it_and_the_real_environment_wins(bakeoff, server, encoding):
    text = f'HUGGINGFACE_API_KEY = "{HF_KEY}"\r\n# clé\r\nHUGGINGFACE_API_BASE=not this one\r\n'
    (bakeoff.folder / ".env").write_bytes(text.encode(encoding))
    bakeoff.run(BASELINE, HUGGINGFACE_API_KEY=None, HUGGINGFACE_API_BASE=f"{server.url}/v1")
    assert {request.key for request in server.requests} == {HF_KEY}


def test_an_entry_with_its_own_endpoint_is_sent_only_its_own_key(bakeoff, teacher):
    entry = {"label": "mine", "model": "huggingface/me/mine", "ollama_model": "mine", "api_base_env": "MY_BASE"}
    bakeoff.with_roster_entry(entry)
    bakeoff.with_roster_entry(entry | {"label": "keyed", "api_key_env": "MY_KEY"})
    flags = "--candidates mine keyed --stages baseline"
    assert "MY_BASE is not set" in bakeoff.run(flags, status=1)
    bakeoff.run(flags, MY_BASE=teacher.url, MY_KEY="my-own-key")
    assert [request.key for request in teacher.requests] == ["my-own-key"] * 10 + [None] * 10


@pytest.mark.parametrize(("slip", "message"), [({"api_base": "x"}, "unknown key api_base"), ({"tier": 8}, "tier=8")])
def test_a_slip_in_a_roster_entry_is_refused(bakeoff, slip, message):
    bakeoff.with_roster_entry({"label": "mine", "model": "huggingface/me/mine", "ollama_model": "mine"} | slip)
    assert message in bakeoff.run("--stages baseline", status=2)


def test_a_label_stays_text_and_stays_in_the_folder(bakeoff):
    for label in "=../../x", "=..%2F..%2Fx", "=../../x":
        bakeoff.run(f"--model me/mine --label {label} --stages bootstrap --out deep/er/r.csv")
    assert [row["label"] for row in bakeoff.rows(bakeoff.folder / "deep/er/r.csv")] == ["'=..%2F..%2Fx", "'=../../x"]
    assert [path.parent.name for path in bakeoff.folder.rglob("optimized_*.json")] == ["er", "er"]


@pytest.mark.parametrize(
    ("flags", "settings", "message"),
    [
        ("--candidates llama", {}, "known labels are: phi-4-mini, llama-3.2-3b"),
        ("--provider ollama", {}, "exactly one candidate"),
        ("--provider embedded --candidates qwen-8b phi-4-mini", {}, "exactly one candidate"),
        ("--model a/b", {}, "both or neither"),
        ("--label a", {}, "both or neither"),
        (f"--model a/b --label c {ONE}", {}, "give only one"),
        ("--model ollama_chat/x --label x", {}, "a model of --provider ollama"),
        ("--provider ollama --model huggingface/a/b --label x", {}, "a model of --provider huggingface"),
        ("--auto light --max-metric-calls 40", {}, "not allowed with"),
        ("--max-metric-calls 11", {}, "at least 12"),
        ("--max-bootstrapped-demos 0 --max-labeled-demos 0", {}, "has no demo"),
        ("--max-bootstrapped-demos 0 --bootstrap-optimizer miprov2", {}, "miprov2 needs"),
        ("--min-baseline-to-optimize 30", {}, "give 0 to 1"),
        ("--concurrency 0", {}, "give 1 to 1000"),
        ("", NO_TEACHER, "No teacher is set"),
        ("", NO_TEACHER | {"MODEL": "anthropic/claude-opus-5"}, "has no key"),
        ("", {"API_BASE": "proxy"}, "API_BASE is not a server's address"),
    ],
)
def test_usage_errors_touch_nothing(bakeoff, server, teacher, flags, settings, message):
    assert message in bakeoff.run(flags, status=2, **settings)
    assert server.requests == teacher.requests == []
    assert [path.name for path in bakeoff.folder.iterdir()] == [".env"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--out .env/r.csv", "Nothing can be written"),
        ("--out .", "cannot be read"),
        ("--model a/b --label Qwen-8B", "only in case"),
    ],
)
def test_the_results_file_is_checked_before_any_request(bakeoff, server, flags, message):
    assert message in bakeoff.run(f"--stages baseline {flags}", status=2)
    assert server.requests == []


def test_help_does_not_wait_for_litellm_and_the_manual_has_every_flag():
    command = [sys.executable, "-X", "importtime", PROJECT / "model_bakeoff.py", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "litellm" not in {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    flags = {line.split()[0] for line in result.stdout.splitlines() if line.startswith("  --")}
    manual = (PROJECT / "docs/flags.md").read_text(encoding="utf-8")
    assert len(flags) > 20
    assert [flag for flag in flags if f"`{flag}" not in manual] == []


def test_a_failed_reply_is_no_part_of_its_constructions_mean(bakeoff, server):
    server.respond = lambda request: CutOff("t0|") if request.passage == HELD_OUT[0].passage else perfect(request)
    assert re.search(rf"{HELD_OUT[0].construction} +- +\(1 failed\)", bakeoff.run(BASELINE))
