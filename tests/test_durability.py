"""Kills and crowds lose nothing."""

import json
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from grammatike.bakeoff.models.client import Client
from grammatike.bakeoff.models.connect import connect_teacher
from grammatike.bakeoff.models.engine import Engine
from grammatike.bakeoff.models.reply_store import ReplyStore
from grammatike.bakeoff.models.route import Question, Reply, Route, Settings
from grammatike.bakeoff.plan import RequestOptions
from grammatike.bakeoff.roster import Candidate
from model_bakeoff import CANDIDATES

from . import personas
from .fixtures.gold_examples import HELD_OUT, TRAINING
from .harness import BASELINE, ONE, Bakeoff, finish, wait_until
from .stand_in import DROP


def kill_when(bakeoff, server, flags, is_time):
    """Run until `is_time(request)`, and kill -9 with that request unanswered."""
    answer, killed = server.respond, threading.Event()

    def respond(request):
        if killed.is_set() or is_time(request):
            killed.set()
            process.kill()
            return DROP
        return answer(request)

    server.respond = respond
    process = bakeoff.start(flags)
    process.communicate()
    assert killed.is_set()
    server.respond, server.requests = answer, []


def test_a_kill_during_the_seventh_candidate_loses_no_row_and_buys_nothing_twice(bakeoff, server):
    flags = "--stages baseline --concurrency 1"
    kill_when(bakeoff, server, flags, lambda request: len(server.requests) > 64)
    assert [row["mean"] for row in bakeoff.rows()] == ["1.0000"] * 6
    bakeoff.run(flags)
    assert len(server.requests) == 36
    assert [row["n_calls"] for row in bakeoff.rows()] == ["10"] * 10
    assert [path.name for path in bakeoff.folder.glob("replies*")] == ["replies.sqlite"], "no write-ahead file"


def test_another_command_measures_a_finished_stage_afresh_even_after_a_kill(bakeoff, server):
    kill_when(bakeoff, server, "--stages baseline", lambda request: "Qwen" in request.model)
    bakeoff.run(BASELINE)
    assert sum("Llama-3.1" in request.model for request in server.requests) == 10


def test_gepa_killed_near_its_end_gets_back_without_asking_either_model(bakeoff, server, teacher):
    server.respond = personas.learner
    flags = f"{ONE} --stages gepa --max-metric-calls 40"
    kill_when(bakeoff, server, flags, lambda request: request.passage in [example.passage for example in HELD_OUT])
    teacher.requests = []
    wait_until(lambda: not server.in_flight)
    bakeoff.run(flags, PYTHONHASHSEED="7")
    assert teacher.requests == []
    assert {request.passage for request in server.requests} == {example.passage for example in HELD_OUT}


def test_twenty_kills_at_random_moments_lose_nothing(bakeoff, server, teacher, tmp_path):
    flags = "--candidates llama-3.1-8b qwen-8b --max-metric-calls 20 --concurrency 1"
    server.respond = personas.learner
    (tmp_path / "calm").mkdir()
    calm = Bakeoff(tmp_path / "calm", server.url, teacher.url)
    calm.run(flags)
    needed, candidate_requests = len(server.requests + teacher.requests), len(server.requests)
    server.requests, teacher.requests = [], []

    chance, seen = random.Random(20), set()
    for moment in sorted(chance.sample(range(1, candidate_requests - 5), 20)):
        process = bakeoff.start(flags)
        wait_until(lambda moment=moment: len(server.requests) >= moment and bakeoff.csv.exists())
        time.sleep(chance.uniform(0, 0.03))
        process.kill()
        process.communicate()
        finished = {(row["label"], row["stage"], row["mean"]) for row in bakeoff.rows()}
        assert finished >= seen
        seen = finished
    bakeoff.run(flags)
    assert seen
    assert [row | {"elapsed_s": ""} for row in bakeoff.rows()] == [row | {"elapsed_s": ""} for row in calm.rows()]
    assert len(server.requests + teacher.requests) <= needed + 20, "only a request in flight at a kill is repeated"
    for path in calm.folder.glob("optimized_*.json"):
        assert json.loads(path.read_bytes()) == json.loads((bakeoff.folder / path.name).read_bytes())


def test_eight_invocations_at_once_on_one_file(bakeoff, teacher):
    labels = [entry["label"] for entry in CANDIDATES[:8]]
    for process in [bakeoff.start(f"--candidates {label} --stages baseline bootstrap") for label in labels]:
        finish(process)
    assert Counter(row["label"] for row in bakeoff.rows() if row["mean"] == "1.0000") == dict.fromkeys(labels, 2)
    assert all(label in bakeoff.report.read_text(encoding="utf-8") for label in labels)
    assert len(teacher.requests) == 3


def test_jobs_change_no_result(bakeoff, server):
    server.respond = personas.learner
    flags = "--max-metric-calls 12 --limit 3 --out r.csv"
    bakeoff.run(f"{flags} --jobs 10")
    bakeoff.run(f"{flags} {ONE} --out alone.csv")
    together = [row | {"elapsed_s": ""} for row in bakeoff.rows(bakeoff.folder / "r.csv")]
    assert len(together) == 30
    assert together[6:9] == [row | {"elapsed_s": ""} for row in bakeoff.rows(bakeoff.folder / "alone.csv")]


def test_jobs_may_be_the_first_to_import_a_library(bakeoff, server):
    server.respond = personas.learner
    bakeoff.write_sentences(TRAINING[:3], "three.txt")
    flags = "--stages gepa bootstrap --max-metric-calls 12 --bootstrap-optimizer miprov2 --training three.txt --limit 1"
    bakeoff.run(f"{ONE} qwen-8b phi-4-mini {flags} --jobs 3 --out r.csv", PYTHONHASHSEED="1")  # a fresh interpreter
    assert [row["n"] for row in bakeoff.rows(bakeoff.folder / "r.csv")] == ["1"] * 6


def test_a_request_still_in_flight_is_not_sent_again(tmp_path):
    sent = []

    class SlowRoute(Route):
        def prepare(self):
            return Settings(model="a", max_tokens=9)

        def ask(self, question, transcript):
            sent.append(question)
            time.sleep(0.2)
            transcript.add("once")
            return Reply()

    client = Client(Candidate("a", "ollama", "ollama_chat/a"), SlowRoute(), "here", concurrency=8, retries=0)
    client.prepare(0)
    engine = Engine(client, ReplyStore(tmp_path), "testing")
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(engine.ask, [Question([{"role": "user", "content": "same"}])] * 8))
    assert ([reply.text for reply in replies], len(sent), engine.usage().calls) == (["once"] * 8, 1, 1)


def test_a_rollout_id_gets_an_answer_of_its_own(server, tmp_path, monkeypatch):
    monkeypatch.setenv("MODEL", "openai/teacher")
    monkeypatch.setenv("API_BASE", server.url)
    server.respond = lambda request: "OK"
    client = connect_teacher(RequestOptions(None, None, None, None, None, 0), ReplyStore(tmp_path))
    client.prepare(0)
    lm = Engine(client, ReplyStore(tmp_path), "testing").lm
    for rollout in 1, 2, 1:
        lm.copy(rollout_id=rollout)("Hello")
    assert len(server.requests) == 2


def test_a_damaged_store_is_named_before_any_request(bakeoff, server):
    (bakeoff.folder / "replies.sqlite").write_text("not a database" * 100)
    assert "replies.sqlite cannot be used" in bakeoff.run(BASELINE, status=2) and not server.requests
