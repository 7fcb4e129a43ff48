"""The router, other hosted servers and Ollama, behaving as their makers and users describe."""

import itertools
import json
import os
import subprocess
import sys
import time

import pytest

from grammatike.bakeoff.models.endpoints import ollama_endpoint

from . import personas
from .fixtures.gold_examples import HELD_OUT
from .harness import BASELINE, OLLAMA, ONE, TEACHER_KEY, has_no_scores
from .personas import perfect
from .stand_in import CutOff, Http, Stream, delta

LLAMA = "meta-llama/Llama-3.1-8B-Instruct"
THINKER = "--candidates gpt-oss-20b --stages baseline"
OFFERS = [
    {"provider": "novita", "status": "live", "context_length": None, "pricing": {"input": 2, "output": 6}},
    {"provider": "nscale", "status": "live", "pricing": "ask"},
    {"provider": "gone", "status": "error"},
]


def for_the_first_sentence(answer):
    return lambda request: answer(request) if request.passage == HELD_OUT[0].passage else perfect(request)


def as_the_router(server, choose):
    server.listing = {LLAMA: OFFERS}
    server.headers = lambda request: {"x-inference-provider": request.model.partition(":")[2] or choose()}


@pytest.mark.parametrize("flags", [BASELINE, OLLAMA])
@pytest.mark.parametrize("streams", [True, False])
def test_replies_are_streamed_and_plain_ones_are_still_read_as_utf8(bakeoff, server, flags, streams):
    server.streams, timed_out = streams, Http(504, b"<html>Gateway Time-out</html>")
    server.headers = lambda request: {"Content-Type": f"{'text/event-stream' if streams else 'text'}; charset=latin-1"}
    server.respond = lambda request: "\u2028\x85" + perfect(request) if request.body["stream"] else timed_out
    bakeoff.run(flags)
    assert bakeoff.row()["mean"] == "1.0000"


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content", "reasoning_text"])
def test_thinking_is_kept_apart_under_any_name(bakeoff, server, field):
    server.respond = lambda request: Stream([delta(**{field: "Hm."}), delta(perfect(request), "eos")])
    bakeoff.run(BASELINE)
    assert (bakeoff.row()["mean"], bakeoff.record()["examples"][0]["reply"]["thinking"]) == ("1.0000", "Hm.")


def test_a_reply_may_come_as_parts_of_text(bakeoff, server):
    server.respond = lambda request: Stream([delta([{"text": it} for it in perfect(request).partition("|")], "stop")])
    bakeoff.run(BASELINE)
    assert bakeoff.row()["mean"] == "1.0000"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_the_bar_shows_tokens_arriving(bakeoff, server):
    import pty
    import termios

    def slowly(request):
        for piece in "Let ", "me ", "see.":
            time.sleep(0.15)
            yield delta(reasoning=piece)
        yield delta(perfect(request), "stop")

    server.respond = lambda request: Stream(slowly(request))
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    command = [sys.executable, bakeoff.script, *BASELINE.split(), "--limit", "1"]
    subprocess.run(command, cwd=bakeoff.folder, env=bakeoff.env, stdout=theirs, check=True)
    assert any("0/1" in line and "tokens" in line for line in os.read(ours, 4000).decode(errors="replace").split("\r"))


@pytest.mark.parametrize(
    "words",
    [
        {"status": 400, "error": "BAD REQUEST", "message": "max_completion_tokens is limited to 8192 for r1-70b-0528"},
        {"code": 400, "reason": "INVALID_REQUEST_BODY", "message": "max_tokens must be between 0 and 8192"},
        {"error": {"message": "max_tokens is too large: LIMIT. This model supports at most 8,192 completion tokens"}},
        {"detail": [{"loc": ["body", "max_tokens"], "msg": "must be less than or equal to 8192"}]},
    ],
)
def test_a_cap_is_taken_from_the_refusal_and_recorded(bakeoff, server, teacher, words):
    def capped(respond):
        def refusal(request):
            return Http(400, json.loads(json.dumps(words).replace("LIMIT", str(request.limit))))

        return lambda request: refusal(request) if request.limit > 8192 else respond(request)

    server.respond, teacher.respond = capped(perfect), capped(personas.teacher)
    assert "lowered to 8192" in bakeoff.run("--candidates gpt-oss-20b --stages bootstrap --concurrency 1")
    record = bakeoff.record("bootstrap", label="gpt-oss-20b")
    assert (record["serving"]["output_cap"], record["teacher_serving"]["output_cap"]) == (8192, 8192)
    assert (bakeoff.row("bootstrap")["mean"], len(server.requests), len(teacher.requests)) == ("1.0000", 11, 4)


@pytest.mark.parametrize(
    "words",
    [
        "This model's maximum context length is 8192 tokens. However, you requested {sum} tokens "
        "({read} in the messages, {limit} in the completion).",
        "`inputs` tokens + `max_new_tokens` must be <= 8192. Given: {read} `inputs` and {limit} `max_new_tokens`",
        "listing",
    ],
)
def test_the_limit_shrinks_to_fit_a_context(bakeoff, server, words):
    def respond(request):
        read = server.count_tokens(request.text)
        refusal = Http(400, words.format(read=read, limit=request.limit, sum=read + request.limit))
        return refusal if read + request.limit > 8192 else perfect(request)

    server.respond, server.count_tokens = respond, lambda text: len(text) // 4
    if words == "listing":
        server.listing = {"openai/gpt-oss-20b": [{"provider": "novita", "status": "live", "context_length": 8192}]}
    bakeoff.run(THINKER)
    assert bakeoff.row()["mean"] == "1.0000"
    assert 4000 < bakeoff.record(label="gpt-oss-20b")["serving"]["output_cap"] < 8192


@pytest.mark.parametrize(
    ("field", "words"),
    [
        ("max_tokens", "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
        ("stream_options", "Extra inputs are not permitted: stream_options"),
    ],
)
def test_a_field_that_the_server_refuses_is_put_right(bakeoff, server, field, words):
    server.respond = lambda request: Http(400, words) if field in request.body else perfect(request)
    bakeoff.run(f"{BASELINE} --concurrency 1")
    assert (bakeoff.row()["mean"], len(server.requests)) == ("1.0000", 11)
    assert server.requests[-1].limit == server.requests[0].limit


def test_a_teacher_whose_fields_dspy_names_is_not_asked_again(bakeoff, teacher):
    teacher.respond = lambda request: Http(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    groq = {"MODEL": "groq/native", "GROQ_API_BASE": f"{teacher.url}/v1", "GROQ_API_KEY": TEACHER_KEY}
    output = bakeoff.run(f"{ONE} --stages gepa", status=1, API_BASE=None, API_KEY=None, **groq)
    assert "'max_tokens' is not supported" in output and len(teacher.requests) == 1


def test_a_cap_too_low_for_a_long_sentence_is_not_the_models_failure(bakeoff, server):
    capped = Http(400, "max_tokens must be between 0 and 1100")
    server.respond = lambda request: capped if request.limit > 1100 else CutOff("<plan>")
    assert "only 1100 tokens for a long sentence" in bakeoff.run(BASELINE, status=1)


def test_a_model_with_no_default_provider_is_given_ways_out(bakeoff, server):
    server.listing = {
        LLAMA: [{"provider": "featherless-ai", "status": "live"}, OFFERS[2]],
        "openai/gpt-oss-20b": OFFERS,
    }
    refusal = Http(400, {"error": {"message": "Nobody serves it.", "code": "model_not_supported"}})
    server.respond = lambda request: perfect(request) if request.model.endswith(":featherless-ai") else refusal
    way_out = f"--model huggingface/{LLAMA}:featherless-ai --label llama-3.1-8b"
    dry_run = bakeoff.run("--stages baseline --dry-run", HUGGINGFACE_API_KEY=None)
    assert "live providers: novita, nscale\n" in dry_run and "none is listed" in dry_run and not server.requests
    for output in dry_run, bakeoff.run(BASELINE, status=1):
        assert all(words in output for words in (way_out, "for it: featherless-ai.", "ollama pull llama3.1:8b"))
    bakeoff.run(f"{way_out} --stages baseline")
    assert bakeoff.row()["mean"] == "1.0000"


def test_a_cold_start_is_waited_out(bakeoff, server):
    cold = Http(400, {"error": {"message": "Warming up.", "code": "model_pending_deploy"}})
    server.respond = lambda request: cold if len(server.requests) < 3 else perfect(request)
    assert "waiting for the model to start" in bakeoff.run(f"{BASELINE} --retries 0 --concurrency 1")


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8080", "http://127.0.0.1:8080"),
        ("[::]:9", "http://127.0.0.1:9"),
        ("::1", "http://[::1]:11434"),
        ("tower", "http://tower:11434"),
        ("https://tower/ollama", "https://tower/ollama"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)
    monkeypatch.delenv("OLLAMA_API_BASE", raising=False)
    assert ollama_endpoint(None).url == url
    monkeypatch.setenv("OLLAMA_API_BASE", "http://first:1")
    assert ollama_endpoint(None).url == "http://first:1"


@pytest.mark.parametrize(
    ("flags", "refusal", "words"),
    [
        (BASELINE, Http(402, "Pay-as-you go is not enabled for provider together"), ["together", f"{LLAMA}:novita"]),
        (BASELINE, Http(429, {"error": {"message": "Over $5", "type": "budget_exceeded"}}), ["Over $5", "raise it"]),
        (BASELINE, Http(403, "You lack sufficient permissions"), ["Make calls to Inference Providers"]),
        (BASELINE, Http(400, {"error": "BAD REQUEST", "message": "No vowels"}), ["No vowels"]),
        (BASELINE, Http(400, b"<html><style>p{}</style><p>Go away</p></html>"), ["HTTP 400: Go away)"]),
        (OLLAMA, Http(500, "model requires more system memory (9 GiB)"), ["9 GiB", "Close other programs"]),
        (OLLAMA, Stream([{"error": "cudaMalloc failed: out of memory"}]), ["cudaMalloc", "Close other programs"]),
        (OLLAMA, Http(401, {"error": "unauthorized", "signin_url": "x"}), ["ollama signin"]),
    ],
)
def test_each_refusal_has_its_remedy_and_is_not_retried(bakeoff, server, flags, refusal, words):
    server.listing, server.respond = {LLAMA: OFFERS}, lambda request: refusal
    bakeoff.run(f"{flags} --concurrency 1", status=1)
    assert [word for word in words if word not in bakeoff.row()["error"]] == []
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("flags", "reply", "outcome"),
    [
        (OLLAMA, Http(500, "prediction aborted, token repeat limit reached"), "loop"),
        (OLLAMA, Http(200, {"message": {"content": "<plan>" + " -" * 31}, "done": False}), "loop"),
        (OLLAMA, Stream([{"message": {"thinking": "So" + "\n" * 31}, "done": False}]), "loop"),
        (OLLAMA, Stream([{"message": {"content": "So"}}, {"error": "error parsing tool call: raw='{'"}]), "garbled"),
        (BASELINE, Http(400, {"error": {"message": "Parsing failed.", "code": "output_parse_failed"}}), "garbled"),
    ],
)
def test_the_models_own_failure_costs_one_sentence(bakeoff, server, flags, reply, outcome):
    server.respond = for_the_first_sentence(lambda request: reply)
    assert f"{HELD_OUT[0].slug}: {outcome}" in bakeoff.run(flags)
    assert (bakeoff.row()["mean"], len(server.requests)) == ("0.9000", 10)


HALF = "<verbalunits>t1|independent|intransitive</verbalunits>"


@pytest.mark.parametrize(
    ("flags", "reply"),
    [
        (OLLAMA, Http(500, "model runner has unexpectedly stopped")),
        (OLLAMA, Stream([{"message": {"content": HALF}, "done": False}])),
        (OLLAMA, Stream([{"message": {"content": HALF}, "done": True, "done_reason": "unload"}])),
        (BASELINE, Stream([delta(HALF, "insufficient_system_resource")])),
        (BASELINE, Stream([delta(HALF)])),
        (BASELINE, Stream([delta(HALF), {"error": {"message": "upstream died"}}])),
        (BASELINE, Stream([delta(None, "stop"), {"usage": {"prompt_tokens": 0, "completion_tokens": 0}}])),
        (BASELINE, Stream([delta(HALF, "stop"), {"usage": {"prompt_tokens": 256, "completion_tokens": 20}}])),
        (BASELINE, Stream([delta([{"text": {"value": HALF}}], "stop")])),
    ],
    ids=[
        "dead",
        "dying",
        "unloaded",
        "unknown ending",
        "no ending",
        "late error",
        "nothing used",
        "prompt cut",
        "no text",
    ],
)
def test_the_servers_failure_is_no_score(bakeoff, server, flags, reply):
    server.respond = for_the_first_sentence(lambda request: reply)
    bakeoff.run(f"{flags} --retries 0", status=1)
    assert has_no_scores(bakeoff.row())


def test_a_one_model_server_scores_only_its_own_model(bakeoff, server):
    server.served_as = lambda request: "/models/Meta-Llama-3.1-8B-Instruct-Q4_K_M.gguf"
    bakeoff.run("--stages baseline", status=1)
    assert [row["label"] for row in bakeoff.rows() if "another model answered" not in row["error"]] == ["llama-3.1-8b"]
    assert bakeoff.record()["serving"]["model"].endswith("Q4_K_M.gguf")


def test_a_server_that_names_no_model_can_answer_only_one_candidate(bakeoff, server):
    server.served_as = lambda request: "tgi"
    bakeoff.run(f"{BASELINE} --candidates qwen-8b", status=1)
    assert all("--candidates LABEL" in row["error"] for row in bakeoff.rows())
    assert "as tgi" in bakeoff.run(BASELINE)


def test_one_provider_is_pinned_across_requests_stages_and_reruns(bakeoff, server):
    as_the_router(server, itertools.cycle(["novita", "nscale"]).__next__)
    output = bakeoff.run(BASELINE)
    (provider,) = {example["reply"]["served_by"] for example in bakeoff.record()["examples"]}
    assert f"Served by {provider}." in output and f"served by {provider}" in bakeoff.report.read_text(encoding="utf-8")
    server.requests = []
    bakeoff.run(f"{ONE} --stages baseline bootstrap")
    assert {request.model for request in server.requests} == {f"{LLAMA}:{provider}"}
    assert bakeoff.record("bootstrap")["serving"]["provider"] == provider


@pytest.mark.parametrize("change", ["address", "provider"])
def test_no_gain_is_claimed_across_different_serving(bakeoff, server, teacher, change):
    as_the_router(server, lambda: "novita")
    bakeoff.run(BASELINE)
    as_the_router(server, lambda: "nscale")
    bakeoff.sql("DELETE FROM pins")
    as_the_router(teacher, lambda: "novita")
    url = teacher.url if change == "address" else server.url
    bakeoff.run(f"{ONE} --stages bootstrap", HUGGINGFACE_API_BASE=url)
    report = bakeoff.report.read_text(encoding="utf-8")
    assert f"No gain is shown for llama-3.1-8b (huggingface, bootstrap): its {change} was" in report
    assert "+0.000" not in report


@pytest.mark.parametrize(("flags", "asked_again"), [(BASELINE, 10), (OLLAMA, 6)])
def test_kept_answers_expire_unless_a_digest_proves_the_model(bakeoff, server, flags, asked_again):
    server.respond = lambda request: Http(500) if len(server.requests) > 4 else perfect(request)
    bakeoff.run(f"{flags} --retries 0 --concurrency 1", status=1)
    bakeoff.sql("UPDATE replies SET received = received - 200 * 86400")
    server.respond, server.requests = perfect, []
    bakeoff.run(flags)
    assert len(server.requests) == asked_again


def test_ollamas_top_k_and_top_p_are_turned_off_for_a_sampled_model(bakeoff, server):
    server.trained_context = None  # as some models report it
    bakeoff.run(f"--provider ollama {THINKER}")
    for settings in (
        server.requests[0].body["options"],
        bakeoff.record(provider="ollama", label="gpt-oss-20b")["settings"],
    ):
        assert (settings["top_k"], settings["top_p"]) == (0, 1)


@pytest.mark.parametrize("flags", [BASELINE, OLLAMA])
def test_a_loop_is_ended_early(bakeoff, server, flags):
    thought = "Wait, is it the subject?\n"
    piece = {"message": {"thinking": thought}} if flags == OLLAMA else delta(reasoning=thought)
    server.respond = for_the_first_sentence(lambda request: Stream(itertools.repeat(piece, 1_000_000)))
    assert f"{HELD_OUT[0].slug}: loop" in bakeoff.run(flags)
    reply = bakeoff.record(provider=bakeoff.row()["provider"])["examples"][0]["reply"]
    assert (bakeoff.row()["mean"], len(reply["thinking"])) == ("0.9000", 600)


def test_the_findings_kept_for_one_reply_are_bounded(bakeoff, server):
    word = "".join(f"λ{number}" for number in range(700))
    rows = "\n".join(f"t0|{chr(0x4E00 + number)}" for number in range(500))
    reply = f"<tokengraph>t0|{word}|x\n</tokengraph><verbalunits>{rows}</verbalunits>"
    server.respond = lambda request: reply
    bakeoff.run(BASELINE)
    assert max(len(json.dumps(example)) for example in bakeoff.record()["examples"]) < 60_000


def test_prices_go_to_the_record_and_only_reported_costs_to_the_row(bakeoff, server, teacher):
    as_the_router(server, lambda: "novita")
    bakeoff.with_roster_entry({"label": "mine", "model": "huggingface/me/mine", "price": (1, 3)})
    owners_form = {"MODEL": "litellm_proxy/anthropic/Claude Opus 5"}
    teacher.headers = lambda request: {"x-litellm-response-cost": "nonsense"}
    bakeoff.run(f"{BASELINE} --candidates mine --score-teacher", **owners_form)
    assert {row["total_cost"] for row in bakeoff.rows()} == {""}
    records = bakeoff.record(), bakeoff.record(label="mine"), bakeoff.record("baseline", "teacher", "Claude%20Opus%205")
    for record, (read, written) in zip(records, [(2, 6), (1, 3), (5, 25)], strict=True):
        usage = record["usage"]
        dollars = (usage["prompt_tokens"] * read + usage["output_tokens"] * written) / 1e6
        assert usage["estimated_cost"] == pytest.approx(dollars)
    sources = [record["serving"]["price"]["source"] for record in records]
    assert sources == ["the router's listing", "the roster", "LiteLLM's table"]
    teacher.headers = lambda request: {"x-litellm-response-cost": "1.5e-2"}
    bakeoff.run("--only-teacher --provider ollama", **owners_form)
    assert bakeoff.row(label="Claude Opus 5")["total_cost"] == "0.15"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.parametrize("redirection", ["| true", ">&-"])
def test_nobody_need_be_reading(bakeoff, redirection):
    line = f"set -o pipefail; '{sys.executable}' '{bakeoff.script}' {BASELINE} {redirection}"
    result = subprocess.run(["bash", "-c", line], cwd=bakeoff.folder, env=bakeoff.env, capture_output=True, check=False)
    assert (result.returncode, result.stderr, bakeoff.row()["mean"]) == (0, b"", "1.0000")


@pytest.mark.parametrize("out", ["loop", "loop/r.csv"])
def test_a_link_that_leads_to_itself_is_refused(bakeoff, out):
    (bakeoff.folder / "loop").symlink_to("loop")
    assert "Choose another --out" in bakeoff.run(f"{BASELINE} --out {out}", status=2)


def test_candidates_that_start_together_share_one_listing(bakeoff, server):
    paths, route = [], server.route
    server.route = lambda request: paths.append(request.path) or route(request)
    bakeoff.run("--stages baseline --jobs 10 --limit 1")
    assert paths.count("/v1/models") == 1


def test_unusable_network_settings_are_found_before_any_request(bakeoff, server):
    settings = {"API_BASE": "https://teacher.invalid/v1", "SSL_CERT_FILE": "missing.pem"}
    assert "teacher\n  MISSING: The network settings" in bakeoff.run(f"{ONE} --dry-run", **settings)
    assert "SSL_CERT_FILE" in bakeoff.run(ONE, status=2, **settings) and not server.requests
