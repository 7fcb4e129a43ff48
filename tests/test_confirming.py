"""--confirm: a sure verdict, in few requests."""

import hashlib
import json
import re
from collections import Counter

import pytest

from grammatike.inputs import InputError
from grammatike.treebank import gorman

from . import personas
from .fixtures.gold_examples import HELD_OUT
from .fixtures.made_up_sentences import made_up_sentences
from .harness import BASELINE, OLLAMA, ONE, closed_port_url
from .stand_in import Http
from .test_durability import kill_when

CONFIRM = f"{ONE} --confirm mine.txt"


@pytest.fixture(autouse=True)
def sentences(bakeoff):
    return bakeoff.write_sentences(made_up_sentences(120))


def erring(rate):
    return lambda request: personas.erring(request, rate)


def test_each_row_gets_its_verdict_and_the_teacher_answers_once(bakeoff, server, teacher):
    rates = {"Llama": 0.1, "Qwen": 0.8, "Phi": 0}
    server.respond = lambda request: personas.erring(request, rates[re.search("Llama|Qwen|Phi", request.model)[0]])
    teacher.respond = erring(0.1)
    three = "--candidates llama-3.1-8b qwen-8b phi-4-mini"
    bakeoff.run(f"{three} --stages baseline")
    results, server.requests = bakeoff.csv.read_bytes(), []
    output = bakeoff.run(f"{three} --confirm mine.txt --margin 0.2 --jobs 3")
    rows = bakeoff.confirmed()
    assert [row["verdict"] for row in rows] == ["ahead", "as good", "behind"]
    asked = Counter(request.model for request in server.requests)
    assert all(int(row["n"]) < 60 and asked[row["model"].partition("/")[2]] <= 1.5 * int(row["n"]) for row in rows)
    assert all(float(row["low"]) < float(row["difference"]) < float(row["high"]) for row in rows)
    assert len(teacher.requests) == max(asked.values()) and bakeoff.csv.read_bytes() == results
    assert [output.grid[row["label"]]["verdict"] for row in rows] == ["ahead", "as good", "behind"]
    choice = "phi-4-mini (huggingface, baseline) is ahead of the teacher"
    assert choice in output and choice in bakeoff.report.read_text(encoding="utf-8")


def test_nothing_is_asked_twice_and_concurrency_changes_no_verdict(bakeoff, server, teacher):
    server.respond = erring(0.4)
    bakeoff.run(BASELINE)
    server.requests = []
    assert "still open" in bakeoff.run(f"{CONFIRM} --limit 3")
    asked = list(server.requests)
    kill_when(bakeoff, server, f"{CONFIRM} --concurrency 1", lambda request: len(server.requests) > 5)
    bakeoff.run(f"{CONFIRM} --concurrency 1")
    (one_by_one,) = bakeoff.confirmed()
    assert len(server.requests) == int(one_by_one["n"]) - 5
    bakeoff.run(CONFIRM)
    assert [bakeoff.confirmed()[0][name] for name in ("verdict", "n")] == ["behind", one_by_one["n"]]
    bakeoff.run(f"{CONFIRM} --margin 0.1")
    passages = [request.passage for request in asked + server.requests]
    assert len(passages) == len(set(passages))
    server.requests, teacher.requests = [], []
    assert "replaces" not in bakeoff.run(CONFIRM)
    assert server.requests == teacher.requests == []


def test_the_recorded_program_and_settings_meet_only_unseen_sentences(bakeoff, server, teacher):
    lessons = made_up_sentences(100)
    bakeoff.write_sentences(lessons, "lessons.txt")
    bakeoff.run(f"--provider ollama {ONE} --stages bootstrap --training lessons.txt --temperature 0.3")
    scored, server.requests = server.requests[0], []
    output = bakeoff.run(f"--provider ollama {CONFIRM}")
    assert "still open" in output and "20 sentences of mine.txt, tied on every one" in output
    assert not {request.passage for request in server.requests} & {example.passage for example in lessons}
    sent = [(request.messages[:-1], request.body["options"]["temperature"]) for request in server.requests]
    assert sent == [(scored.messages[:-1], 0.3)] * 20
    server.pulled["llama3.1:8b"] = "pulled-again"
    assert "its digest was digest-1" in bakeoff.run(f"--provider ollama {CONFIRM}", status=1)


def test_an_open_verdict_prints_the_command_that_settles_it(bakeoff):
    output = bakeoff.run("--model me/mine --label mine --stages baseline --score-teacher --out r.csv")
    output = bakeoff.run(f"{output.next_flags} mine.txt --margin 0.3")
    assert "The choice: mine (huggingface, baseline) is as good as the teacher" in output
    (bakeoff.folder / "YOUR_TEXT.txt").write_text(HELD_OUT[0].passage, encoding="utf-8")
    assert "Analysed 1 of 1" in bakeoff.run(output.next_flags)
    again = "--candidates mine --stages baseline --out r.csv --margin 0.3"
    assert "sentences of mine.txt" in bakeoff.run(again), "the same program and answerer keep their verdict"
    assert "sentences of mine.txt" not in bakeoff.run(f"{again} --temperature 1")


def test_confirmations_are_rescored_and_open_cells_are_stated(bakeoff, server, sentences):
    server.respond = lambda request: personas.perfect(request).replace("article >", "attributive >")
    bakeoff.run(BASELINE)
    bakeoff.run(f"{CONFIRM} --limit 8")
    text = sentences.read_text(encoding="utf-8")
    sentences.write_text(re.sub(r"t\d+ \| article", "- | ?", text), encoding="utf-8")
    bakeoff.run("--report")
    assert re.search(r"It scored 1.000 .* \d\d% of the words&#39; relations", bakeoff.report.read_text("utf-8"))
    assert bakeoff.confirmed()[0]["mean"] == "1.0000" and float(bakeoff.confirmed()[0]["share_scored"]) < 0.9


@pytest.mark.parametrize("optimizer", ["bootstrap-fewshot", "miprov2"])
def test_a_sentence_with_open_cells_is_never_a_gold_demo(bakeoff, server, optimizer):
    path = bakeoff.write_sentences(made_up_sentences(12), "open.txt")
    path.write_text(path.read_text(encoding="utf-8").replace("| lexical | ὁ |", "| lexical | ? |"), encoding="utf-8")
    bakeoff.run(f"{ONE} --stages bootstrap --training open.txt --max-labeled-demos 6 --bootstrap-optimizer {optimizer}")
    assert any(request.demos for request in server.requests) or optimizer == "miprov2"
    assert not any("|?" in request.text for request in server.requests)


def test_an_outage_or_a_failing_teacher_gives_no_verdict(bakeoff, server, teacher):
    assert "Run its stage first" in bakeoff.run(CONFIRM, status=2)
    bakeoff.run(BASELINE)
    server.respond = lambda request: Http(402)
    assert "credit is spent" in bakeoff.run(CONFIRM, status=1)
    server.respond, teacher.respond, teacher.requests = personas.perfect, lambda request: "Οὔ.", []
    assert "readable reply from the teacher" in bakeoff.run(CONFIRM, status=1, MODEL="openai/other")
    assert len(teacher.requests) < 10
    assert not list(bakeoff.folder.glob("*_confirmed.csv"))


def test_a_dry_run_gives_the_most_that_it_could_cost(bakeoff, server, teacher):
    server.cost = 0.01
    bakeoff.run(BASELINE)
    bakeoff.run(OLLAMA)
    server.requests, before = [], sorted(bakeoff.folder.rglob("*"))
    output = bakeoff.run(f"{ONE} --confirm --dry-run", XDG_CACHE_HOME=str(bakeoff.folder), MODEL="openai/claude-opus-5")
    dollars = re.findall(r"at most 300 requests.*likely \$([\d.]+)", output)
    assert float(dollars[0]) == pytest.approx(3, rel=0.1) and 5 < float(dollars[1]) < 20 and " min" in output
    assert (server.requests, teacher.requests, sorted(bakeoff.folder.rglob("*"))) == ([], [], before)


def test_the_trees_are_fetched_once_and_checked(server, tmp_path, monkeypatch):
    fetched, content = [], b"<treebank/>"
    server.route = lambda request: fetched.append(request.path) or Http(200, content)
    monkeypatch.setattr(gorman, "SHA256", dict.fromkeys(["a.xml", "b.xml"], hashlib.sha256(content).hexdigest()))
    for name, value in {"XDG_CACHE_HOME": tmp_path, "HOME": tmp_path, "GORMAN_TREES_URL": server.url}.items():
        monkeypatch.setenv(name, str(value))
    assert gorman.fetch() == gorman.fetch() and fetched == ["/a.xml", "/b.xml"]
    (gorman.cache_folder() / "b.xml").write_text("tampered")
    content = json.dumps("something else").encode()
    with pytest.raises(InputError, match="not the file that was expected"):
        gorman.fetch()


def test_offline_it_says_what_to_download_and_where_to_put_it(bakeoff):
    bakeoff.run(BASELINE)
    output = bakeoff.run(
        f"{ONE} --confirm", status=2, XDG_CACHE_HOME=str(bakeoff.folder), GORMAN_TREES_URL=closed_port_url()
    )
    assert all(words in output for words in ("CC BY-SA 4.0", "lysias-1-bu1.xml", "gorman-trees: "))


def test_a_verdict_against_a_former_teacher_decides_nothing(bakeoff, server, teacher, sentences):
    server.respond = teacher.respond = erring(0.4)
    bakeoff.run(BASELINE)
    assert "The choice" in bakeoff.run(f"{CONFIRM} --margin 0.5")
    teacher.respond = personas.perfect
    sentences.write_text("half corrected")
    output = bakeoff.run("--only-teacher --margin 0.3", MODEL="openai/stronger")
    assert "The choice" not in output and bakeoff.confirmed()[0]["verdict"] == "outdated"


def test_a_nameless_server_cannot_confirm_two_models_and_a_new_row_gets_new_answers(bakeoff, server):
    server.served_as = lambda request: "tgi"
    for label in "llama-3.1-8b", "qwen-8b":
        bakeoff.run(f"--candidates {label} --stages baseline")
    assert bakeoff.run("--confirm mine.txt", status=1).count("NO VERDICT") == 2
    for _ in range(2):
        bakeoff.run(BASELINE)
        assert "3 new requests to the candidate" in bakeoff.run(f"{CONFIRM} --limit 3")


def test_max_tokens_can_only_raise_its_limit(bakeoff, server):
    bakeoff.run(BASELINE)
    for limit, given in (1, 100), (2, 5000):
        bakeoff.run(f"{CONFIRM} --limit {limit} --max-tokens {given}")
        assert server.requests[-1].limit == max(given, 2048 + 64)


def test_a_failed_request_beyond_the_verdict_costs_nothing(bakeoff, server, teacher):
    server.respond = lambda request: "Οὔ."
    bakeoff.run(BASELINE)
    bakeoff.run(f"{CONFIRM} --concurrency 1")
    needed = {request.passage for request in teacher.requests}
    teacher.respond = lambda request: personas.perfect(request) if request.passage in needed else Http(500)
    teacher.requests = []
    output = bakeoff.run(f"{CONFIRM} --retries 0", MODEL="openai/another")
    assert "behind the teacher" in output and len(teacher.requests) > len(needed)


def test_the_command_that_goes_on_names_the_same_sentences(bakeoff, sentences):
    bakeoff.run(f"{BASELINE} --score-teacher")
    bakeoff.with_short_roster("llama-3.1-8b")
    assert bakeoff.run(f"{CONFIRM} --limit 2").next_flags == f"{BASELINE} --confirm mine.txt"
