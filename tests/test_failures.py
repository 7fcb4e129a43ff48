"""An outage is never a score."""

import socket
import threading
import time
from collections import Counter
from contextlib import suppress

import pytest

from grammatike.bakeoff.models.failures import TransientError
from grammatike.bakeoff.models.throttle import Throttle
from grammatike.data.gold_file import write_gold

from .fixtures.gold_examples import HELD_OUT
from .fixtures.made_up_sentences import made_up_sentences
from .harness import BASELINE, HF_KEY, OLLAMA, closed_port_url, has_no_scores
from .personas import perfect, teach_personas
from .stand_in import DROP, Http

TRANSIENT_ERRORS = {
    "429": lambda: Http(429, "slow down", {"Retry-After": "0"}),
    "503": lambda: Http(503, "busy"),
    "time-out": lambda: time.sleep(3) or DROP,
    "dropped": lambda: DROP,
    "an error inside a 200": lambda: Http(200, {"error": {"message": "upstream died"}}),
    "a reply with no ending": lambda: Http(200, {"choices": [{"message": {"content": "<plan>"}}]}),
    "a 200 that is no reply": lambda: Http(200, {"choices": []}),
}


@pytest.mark.parametrize("error", TRANSIENT_ERRORS.values(), ids=TRANSIENT_ERRORS)
def test_a_transient_error_is_retried(bakeoff, server, error):
    server.respond = lambda request: error() if request is server.requests[0] else perfect(request)
    bakeoff.run(f"{BASELINE} --timeout 2")
    assert (bakeoff.row()["mean"], bakeoff.row()["n_calls"]) == ("1.0000", "10")
    assert [request.passage for request in server.requests].count(server.requests[0].passage) == 2


def test_retry_after_is_honoured(bakeoff, server):
    arrivals = []

    def respond(request):
        arrivals.append(time.monotonic())
        return Http(429, "later", {"Retry-After": "2"}) if len(arrivals) == 1 else perfect(request)

    server.respond = respond
    bakeoff.run(f"{BASELINE} --concurrency 1")
    assert arrivals[1] - arrivals[0] >= 2


def test_lasting_errors_leave_no_scores_and_the_rerun_buys_only_what_is_missing(bakeoff, server):
    unlucky = HELD_OUT[2], HELD_OUT[7]
    server.cost = 0.01
    server.respond = lambda request: (
        Http(500, "boom") if request.passage in [it.passage for it in unlucky] else perfect(request)
    )
    output = bakeoff.run(f"{BASELINE} --retries 2", status=1)
    assert all(f"{example.slug}: no answer" in output for example in unlucky)
    assert has_no_scores(bakeoff.row())
    assert "HTTP 500: boom" in bakeoff.row()["error"]

    server.respond, server.requests = perfect, []
    bakeoff.run(BASELINE)
    assert {request.passage for request in server.requests} == {example.passage for example in unlucky}
    assert [bakeoff.row()[name] for name in ("mean", "n_calls", "total_cost", "error")] == ["1.0000", "10", "0.1", ""]


@pytest.mark.parametrize("change", ["digest", "temperature", "endpoint", "nothing"])
def test_a_kept_answer_serves_only_the_same_model_and_settings(bakeoff, server, teacher, change):
    server.respond = lambda request: Http(500) if len(server.requests) > 4 else perfect(request)
    bakeoff.run(f"{OLLAMA} --retries 0", status=1)
    server.respond, server.requests = perfect, []
    if change == "digest":
        server.pulled["llama3.1:8b"] = "pulled-again"
    flags = {"temperature": "--temperature 0.5", "endpoint": f"--ollama-api-base {teacher.url}"}.get(change, "")
    bakeoff.run(f"{OLLAMA} {flags}")
    assert len(server.requests + teacher.requests) == (6 if change in ("nothing", "endpoint") else 10), (
        "a digest is the same anywhere"
    )


@pytest.mark.parametrize(
    ("refusal", "remedy"),
    [
        (Http(401, f"Invalid token {HF_KEY}\x1b[2J"), "Check HUGGINGFACE_API_KEY"),
        (Http(402, "You have exceeded your credits"), "Add credit"),
        (Http(400, {"error": {"message": "The model is not supported by any provider"}}), "serves meta-llama/"),
        (Http(404, "not found"), "serves meta-llama/"),
    ],
)
def test_a_refusal_fails_every_stage_at_once_and_the_next_candidate_runs(bakeoff, server, teacher, refusal, remedy):
    server.respond = lambda request: refusal if "llama" in request.model else perfect(request)
    output = bakeoff.run("--candidates llama-3.1-8b qwen-8b --max-metric-calls 12", status=1)
    rows = bakeoff.rows()
    assert [bool(has_no_scores(row) and remedy in row["error"]) for row in rows] == [True] * 3 + [False] * 3
    assert [row["mean"] for row in rows[3:]] == ["1.0000"] * 3
    assert sum("llama" in request.model for request in server.requests) <= 10
    assert "llama-3.1-8b: --stages baseline gepa bootstrap" in output
    assert "\x1b" not in output
    assert not any(HF_KEY.encode() in path.read_bytes() for path in bakeoff.folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("flags", "settings", "server_state", "remedy"),
    [
        (BASELINE, {"HUGGINGFACE_API_KEY": None}, {}, "HUGGINGFACE_API_KEY is not set"),
        (BASELINE, {"HUGGINGFACE_API_KEY": "hf_a\nb"}, {}, "Paste it again"),
        (BASELINE, {"HUGGINGFACE_API_BASE": "closed"}, {}, "nothing answers at"),
        (OLLAMA, {"OLLAMA_API_BASE": "closed"}, {}, "ollama serve"),
        (OLLAMA, {}, {"pulled": {}}, "ollama pull llama3.1:8b"),
        (OLLAMA, {}, {"trained_context": 2048}, "context of 2048 tokens is too small"),
        (OLLAMA, {}, {"version": "0.11.4"}, "Upgrade it"),
    ],
)
def test_an_error_never_replaces_scores(bakeoff, server, flags, settings, server_state, remedy):
    bakeoff.run(flags)
    before = bakeoff.csv.read_bytes(), [path.read_bytes() for path in bakeoff.records.glob("*.json")]
    vars(server).update(server_state)
    settings = {name: closed_port_url() if value == "closed" else value for name, value in settings.items()}
    output = bakeoff.run(flags, status=1, **settings)
    assert remedy in output
    assert "scores recorded earlier for this row are kept" in output
    assert (bakeoff.csv.read_bytes(), [path.read_bytes() for path in bakeoff.records.glob("*.json")]) == before
    assert len(server.requests) == 10


def test_a_reply_stopped_by_the_providers_own_limit_is_no_score(bakeoff, server):
    choice = {"message": {"content": "<plan>"}, "finish_reason": "length"}
    server.respond = lambda request: Http(200, {"choices": [choice], "usage": {"completion_tokens": 256}})
    assert "--max-tokens 256" in bakeoff.run(BASELINE, status=1)
    assert has_no_scores(bakeoff.row())


def test_the_timeout_is_a_deadline_for_the_whole_reply(bakeoff):
    def drip(listener):
        with listener.accept()[0] as connection, suppress(OSError):
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 600\r\n\r\n")
            for _ in range(600):
                connection.sendall(b"\n")
                time.sleep(0.1)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, args=[listener], daemon=True).start()
        settings = {
            "HUGGINGFACE_API_BASE": f"http://127.0.0.1:{listener.getsockname()[1]}",
            "ALL_PROXY": "socks://unused",
        }
        assert "timed out" in bakeoff.run(f"{BASELINE} --timeout 1 --retries 0 --concurrency 1", status=1, **settings)


def test_a_hosted_context_that_is_too_small_is_an_error(bakeoff, server):
    server.respond = lambda request: Http(400, {"error": {"message": "Too long", "code": "context_length_exceeded"}})
    assert "cannot hold this prompt" in bakeoff.run(BASELINE, status=1)
    assert has_no_scores(bakeoff.row())


@pytest.mark.parametrize("prompt_tokens", [9000, 8190], ids=["the prompt overflows", "the answer overflows"])
def test_ollamas_context_grows_to_fit_or_the_stage_says_that_it_cannot(bakeoff, server, prompt_tokens):
    server.count_tokens = lambda text: prompt_tokens if "<passage>" in text else 300
    server.trained_context = 8192
    assert "its longest context is 8192 tokens" in bakeoff.run(OLLAMA, status=1)
    server.trained_context, server.requests = 32768, []
    bakeoff.run(OLLAMA)
    assert [request.body["options"]["num_ctx"] for request in server.requests] == [8192] + [16384] * 10
    assert bakeoff.row()["mean"] == "1.0000"


def test_under_sustained_rate_limits_no_example_is_lost(bakeoff, server):
    sentences = made_up_sentences(150)
    teach_personas(sentences)
    (bakeoff.folder / "mine.txt").write_text(write_gold(sentences), encoding="utf-8")
    places, outcomes = threading.Semaphore(3), Counter()

    def respond(request):
        admitted = places.acquire(blocking=False)
        outcomes[admitted] += 1
        if not admitted:
            return Http(429, "too many at once")
        time.sleep(0.05)
        places.release()
        return perfect(request)

    server.respond = respond
    bakeoff.run(f"{BASELINE} --held-out mine.txt --out {bakeoff.csv.name}")
    assert (bakeoff.row()["n"], bakeoff.row()["mean"], outcomes[True]) == ("150", "1.0000", 150)
    assert 0 < outcomes[False] < 100


def test_the_throttle_halves_once_for_a_burst_and_recovers():
    throttle = Throttle(8)
    burst = [throttle.slot() for _ in range(8)]
    for slot in burst:
        slot.__enter__()
    for slot in burst:
        slot.__exit__(TransientError, TransientError("429", rate_limited=True), None)
    assert throttle.limit == 4
    for _ in range(30):
        with throttle.slot():
            pass
    assert throttle.limit == 8
