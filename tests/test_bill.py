"""What the teacher costs, what the dry run promises, and who is blamed when a service misbehaves."""

import itertools
import re
import time

import pytest

from grammatike.bakeoff.models import Question
from grammatike.bakeoff.models.providers import caching
from grammatike.bakeoff.models.transcript import Transcript

from .anthropic_billing import OPUS, Billing, reached
from .fixtures.gold_examples import HELD_OUT
from .fixtures.long_sentence import LONG
from .fixtures.made_up_sentences import made_up_sentences
from .harness import BASELINE, OLLAMA, ONE, has_no_scores
from .personas import learner, perfect
from .stand_in import CutOff, Http, Stream, delta
from .test_services import LLAMA, as_the_router

WAYS = ["directly", "by a proxy"]


def dollars(output, kind):
    return float(re.search(rf"{kind} \$([\d.]+)", output)[1])


def is_marked(request):
    return "cache_control" in str(request.body)


@pytest.mark.parametrize("way", WAYS)
def test_the_instructions_are_cached_once_and_priced_as_they_are_billed(bakeoff, teacher, way):
    without = Billing(teacher, caches=False)
    bakeoff.run("--only-teacher", **reached(way, teacher))
    billing = Billing(teacher)
    bakeoff.run("--only-teacher", **reached(way, teacher))
    assert billing.writes == 1 and billing.dollars < 0.7 * without.dollars
    assert bakeoff.record("baseline", "teacher", OPUS)["usage"]["estimated_cost"] == pytest.approx(billing.dollars)


@pytest.mark.parametrize("refusal", [Http(400, "content must be a string"), Http(500, "unknown: cache_control")])
def test_a_server_that_refuses_the_mark_is_asked_without_it(bakeoff, teacher, refusal):
    teacher.respond = lambda request: refusal if is_marked(request) else perfect(request)
    bakeoff.run("--only-teacher")
    assert (bakeoff.row()["mean"], len(teacher.requests)) == ("1.0000", 11)


def test_if_the_first_request_fails_the_next_goes_alone(bakeoff, teacher):
    billing = Billing(teacher)
    answer = teacher.route
    failures = [Http(503)]
    teacher.route = lambda request: failures.pop() if failures and request.body else answer(request)
    bakeoff.run("--only-teacher")
    assert billing.writes == 1


def test_neither_a_candidate_nor_advice_is_marked(bakeoff, server, teacher):
    server.respond = learner
    bakeoff.run(f"{ONE} --stages gepa --max-metric-calls 12")
    assert teacher.requests and not any(map(is_marked, server.requests + teacher.requests))


def test_the_cache_is_not_written_when_it_would_lapse_before_each_request(monkeypatch):
    times = iter([0, 400, 800, 810])
    monkeypatch.setattr(caching.time, "monotonic", times.__next__)
    question = Question([{"role": "user", "content": "<passage>\nὕει\n</passage>"}])
    cache = caching.Caching(is_wanted=True)
    marks = [cache.is_worth_it_for(question) for _ in range(4)]
    monkeypatch.undo()
    assert marks == [True, False, False, True]


def test_a_router_is_left_to_choose_only_once(bakeoff, server):
    as_the_router(server, itertools.cycle(["novita", "nscale"]).__next__)
    server.respond = lambda request: time.sleep(0.2) or perfect(request)
    bakeoff.run(BASELINE)
    assert [request.model for request in server.requests] == [LLAMA, *[f"{LLAMA}:novita"] * 9]
    assert server.most_in_flight > 1


def test_the_dry_run_allows_for_thinking_and_its_ceiling_holds(bakeoff, teacher):
    settings = reached("by a proxy", teacher)
    first = bakeoff.run("--only-teacher --dry-run", **settings)
    teacher.respond = lambda request: CutOff("Let me think")
    bakeoff.run("--only-teacher", **settings)
    assert 0.8 < bakeoff.record("baseline", "teacher", OPUS)["usage"]["estimated_cost"] / dollars(first, "at most") <= 1
    billing = Billing(teacher, thinking=2)
    bakeoff.run("--only-teacher", **settings)
    assert 0.5 < dollars(first, "likely") / billing.dollars < 2
    once_scored = bakeoff.run("--only-teacher --dry-run", **settings)
    assert dollars(once_scored, "likely") == pytest.approx(billing.dollars, rel=0.1)


@pytest.mark.parametrize(("model", "most"), [(OPUS, 128_000), ("gpt-4o", 16_384)])
def test_the_teachers_limit_grows_with_the_sentence_as_far_as_the_model_allows(bakeoff, teacher, model, most):
    bakeoff.write_sentences([LONG, HELD_OUT[0]])
    bakeoff.run("--only-teacher --held-out mine.txt", MODEL=f"litellm_proxy/{model}")
    limits = {request.passage: request.limit for request in teacher.requests}
    assert limits == {it.passage: min(most, 16_000 + 400 * len(it.tokens)) for it in (LONG, HELD_OUT[0])}


@pytest.mark.parametrize(("written", "mean"), [(300, "1.0000"), (2048, "0.0000")])
def test_a_whole_reply_needs_no_finish_reason(bakeoff, server, written, mean):
    usage = {"choices": [], "usage": {"prompt_tokens": 3000, "completion_tokens": written}}
    server.respond = lambda request: Stream([delta(perfect(request)), usage])
    bakeoff.run(BASELINE)
    assert (bakeoff.row()["mean"], len(server.requests)) == (mean, 10)


def test_without_a_finish_reason_or_an_end_it_is_broken_off(bakeoff, server):
    body = b'data: {"choices":[{"delta":{"content":"t0|"}}],"usage":{"completion_tokens":2}}\n\n'
    server.respond = lambda request: Http(200, body, {"Content-Type": "text/event-stream"})
    assert "broke off" in bakeoff.run(f"{BASELINE} --retries 0", status=1)


def spoilt(request):
    return perfect(request).replace("ο", "\ufffd\ufffd")


@pytest.mark.parametrize("flags", [BASELINE, OLLAMA])
def test_a_letter_that_a_relay_spoils_costs_the_model_nothing(bakeoff, server, flags):
    server.respond = lambda request: spoilt(request) if request.body.get("stream") else perfect(request)
    bakeoff.run(f"{flags} --concurrency 1")
    assert (bakeoff.row()["mean"], bakeoff.row()["n_calls"], len(server.requests)) == ("1.0000", "11", 11)


@pytest.mark.parametrize("times_out", [False, True])
def test_a_letter_that_the_model_spoils_is_its_own_mistake(bakeoff, server, times_out):
    server.respond = lambda request: Http(504) if times_out and not request.body.get("stream") else spoilt(request)
    bakeoff.run(f"{BASELINE} --concurrency 1")
    assert float(bakeoff.row()["mean"]) < 1 and len(server.requests) == 11 + times_out


@pytest.mark.parametrize(
    ("flags", "refusal", "remedy"),
    [
        (OLLAMA, Http(500, "error loading model: failed to allocate buffer"), "Close other programs"),
        (OLLAMA, Http(500, "Insufficient Memory (kIOGPUCommandBufferCallbackErrorOutOfMemory)"), "Close other"),
        *((OLLAMA, Http(500, it), "Close other") for it in ("not enough memory", "out of device memory")),
        (BASELINE, Http(400, "You have reached your specified API usage limits."), "Raise it in the provider's"),
    ],
)
def test_each_is_named_at_once(bakeoff, server, flags, refusal, remedy):
    server.respond = lambda request: refusal
    assert remedy in bakeoff.run(f"{flags} --concurrency 1", status=1) and len(server.requests) == 1


def test_an_overloaded_server_is_sent_fewer_at_once(bakeoff, server):
    def respond(request):
        if server.in_flight > 2:
            return Http(529, "Overloaded")
        time.sleep(0.3)
        return perfect(request)

    server.respond = respond
    bakeoff.run(f"{BASELINE} --retries 1")
    assert bakeoff.row()["mean"] == "1.0000"


@pytest.mark.parametrize("api_base", [None, "https://api.anthropic.com/v1"], ids=WAYS)
def test_an_untrusted_certificate_is_not_retried(bakeoff, teacher, api_base):
    settings = teacher.pose_as("api.anthropic.com", bakeoff.folder) | {"SSL_CERT_FILE": None}
    output = bakeoff.run("--only-teacher", status=1, MODEL=f"anthropic/{OPUS}", API_BASE=api_base, **settings)
    assert "is not trusted" in output and "attempts" not in output and has_no_scores(bakeoff.row())


def test_a_python_with_no_certificates_uses_certifis(bakeoff, teacher):
    Billing(teacher)
    settings = teacher.pose_as("api.anthropic.com", bakeoff.folder)
    (bakeoff.folder / "certifi.py").write_text(f"def where(): return {settings['SSL_CERT_FILE']!r}")
    settings |= {"SSL_CERT_FILE": "", "SSL_CERT_DIR": "nowhere", "PYTHONPATH": str(bakeoff.folder)}
    bakeoff.run("--only-teacher", MODEL=f"anthropic/{OPUS}", API_BASE=None, **settings)
    assert bakeoff.row()["mean"] == "1.0000"


def test_a_refusal_is_named_and_asked_again_on_another_day(bakeoff, teacher):
    details = {"provider_specific_fields": {"stop_details": {"category": "reasoning_extraction"}}}
    refusal = Stream([delta(None, "content_filter", **details)])
    teacher.respond = lambda request: refusal if len(teacher.requests) == 1 else perfect(request)
    for asked in 4, 4:
        assert "training sentences (reasoning_extraction)" in bakeoff.run(f"{ONE} --stages bootstrap")
        assert len(teacher.requests) == asked
    bakeoff.sql("UPDATE replies SET received = received - 90000")
    assert "refused" not in bakeoff.run(f"{ONE} --stages bootstrap") and len(teacher.requests) == 5


def test_a_direct_teachers_refusal_keeps_its_category(bakeoff, teacher):
    Billing(teacher)
    answer = teacher.route
    refusal = {"content": [], "stop_reason": "refusal", "stop_details": {"category": "cyber"}}
    teacher.route = lambda it: Http(200, answer(it).body | (refusal if it.passage == HELD_OUT[0].passage else {}))
    assert "withheld the reply (cyber)" in bakeoff.run("--only-teacher", **reached("directly", teacher))


def test_a_gain_between_other_embedded_weights_is_marked(bakeoff):
    from grammatike.bakeoff.decision.standings import board_of
    from grammatike.bakeoff.results import Run

    bakeoff.run(f"{ONE} --stages baseline bootstrap")
    runs = [Run(**bakeoff.record(stage)) for stage in ("baseline", "bootstrap")]
    for size, run in enumerate(runs):
        run.settings.weights = {"model.safetensors": (size, 0.0)}
    optimized = next(it for it in board_of(runs, None, 0.05).standings if it.stage == "bootstrap")
    assert optimized.gain is None and "its digest was" in optimized.no_gain_because


def test_confirming_on_the_training_sentences_does_not_blame_the_teacher(bakeoff):
    bakeoff.write_sentences(made_up_sentences(5))
    bakeoff.run(f"{ONE} --stages bootstrap --training mine.txt")
    assert "it was trained on every sentence of mine.txt" in bakeoff.run(f"{ONE} --confirm mine.txt", status=1)


def test_a_long_reply_is_kept_whole_however_it_is_split():
    text = "".join(f"{chr(0x3B1 + number % 23)}{chr(0x4E00 + number // 7)} " for number in range(70_000))
    for size in 1, 7, 100, len(text):
        transcript = Transcript(20, lambda text: None)
        for start in range(0, len(text), size):
            transcript.add(text[start : start + size])
        assert transcript.text == text
