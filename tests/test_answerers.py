"""A row or a verdict has one answerer on each side, and a reply is paid for once."""

import json
import re
import shutil
import time

import pytest

from grammatike.bakeoff import analyse_text
from model_bakeoff import CANDIDATES

from . import personas
from .fixtures.gold_examples import HELD_OUT
from .fixtures.made_up_sentences import made_up_sentences
from .harness import BASELINE, OLLAMA, ONE, Bakeoff, finish, has_no_scores
from .stand_in import Http, Stream, delta
from .test_durability import kill_when

CONFIRM = f"{ONE} --confirm mine.txt"
NOTICE = "The service is down for maintenance."
Q8, Q2 = (f"Meta-Llama-3.1-8B-Instruct-{quantization}.gguf" for quantization in ("Q8_0", "Q2_K"))


@pytest.fixture(autouse=True)
def sentences(bakeoff):
    return bakeoff.write_sentences(made_up_sentences(60))


def erring(rate):
    return lambda request: personas.erring(request, rate)


def passages(server):
    return [request.passage for request in server.requests if request.passage]


def test_only_a_verdict_against_the_current_teacher_decides(bakeoff, server, teacher):
    server.respond = erring(0.4)
    teacher.respond = lambda request: personas.erring(request, 0 if request.model == "stronger" else 0.9)
    bakeoff.run(BASELINE)
    assert "is ahead of the teacher" in bakeoff.run(CONFIRM)
    for flags, verdict in ("--report", "outdated"), (CONFIRM, "behind"):
        assert "The choice" not in bakeoff.run(flags, MODEL="openai/stronger")
        assert bakeoff.confirmed()[0]["verdict"] == verdict
        assert "baseline) is ahead" not in bakeoff.report.read_text(encoding="utf-8")


def test_when_the_teachers_alias_moves_it_is_asked_again(bakeoff, server, teacher):
    bakeoff.run(BASELINE)
    bakeoff.run(f"{CONFIRM} --limit 12")
    first_twelve = set(passages(teacher))
    teacher.served_as = lambda request: "its-successor"
    teacher.requests = []
    output = bakeoff.run(f"{CONFIRM} --limit 20")
    assert "its served name was stand-in-teacher, and is now its-successor" in output
    assert first_twelve < set(passages(teacher)) and len(passages(teacher)) == 20
    assert len(passages(server)) == 10 + 20, "the candidate's replies serve again"


def serve_another_file(server, name):
    server.served_as = lambda request: name


def serve_by_another_provider(server, name):
    def respond(request):
        return Stream([delta(personas.perfect(request), "stop") | {"provider": name}])

    server.respond = respond


@pytest.mark.parametrize(
    ("serve", "before", "after"), [(serve_another_file, Q8, Q2), (serve_by_another_provider, "Groq", "Novita")]
)
def test_two_servings_are_never_mixed(bakeoff, server, serve, before, after):
    change = f"was {before}, and is now {after}"
    serve(server, before)
    kill_when(bakeoff, server, f"{BASELINE} --concurrency 1", lambda request: len(server.requests) > 4)
    serve(server, after)
    assert change in bakeoff.run(f"{BASELINE} --concurrency 1") and len(server.requests) == 10
    assert before not in json.dumps(bakeoff.record()["examples"])

    bakeoff.run(f"{CONFIRM} --limit 5")
    serve(server, before)
    output = bakeoff.run(f"{CONFIRM} --limit 10", status=1)
    assert f"was {after}, and is now {before}" in output and bakeoff.confirmed()[0]["n"] == "5"


@pytest.mark.parametrize("flags", [f"{CONFIRM} --limit 6", f"{ONE} --stages bootstrap"])
def test_a_gateways_notice_is_not_kept_as_the_teachers_answer(bakeoff, teacher, flags):
    bakeoff.run(BASELINE)
    teacher.respond = lambda request: NOTICE
    assert "answers every request with the same words" in bakeoff.run(flags, status=1)
    teacher.respond = personas.teacher
    output = bakeoff.run(flags)
    assert "after 6 sentences" in output or "3 tried, 3 verified" in output


def test_a_gateways_notice_is_not_a_candidates_score(bakeoff, server):
    bakeoff.run(BASELINE)
    server.respond = lambda request: f"{NOTICE} Request {len(server.requests)}."
    for flags in BASELINE, CONFIRM:
        assert "answers every request with the same words" in bakeoff.run(flags, status=1)
    server.respond = personas.perfect
    bakeoff.run(f"{CONFIRM} --limit 6")
    assert bakeoff.row()["mean"] == bakeoff.confirmed()[0]["mean"] == "1.0000"


@pytest.mark.parametrize(
    "refusal", [Http(400, {"error": {"code": "invalid_prompt"}}), Http(403, "Your input was flagged."), ""], ids=repr
)
def test_one_sentence_that_the_teacher_will_not_take_is_passed_over(bakeoff, teacher, refusal):
    def respond(request):
        return refusal if request.passage == teacher.requests[0].passage else personas.teacher(request)

    bakeoff.run(BASELINE)
    teacher.respond = respond
    output = bakeoff.run(f"{CONFIRM} --limit 8")
    assert "Passed over, since the teacher failed" in output and "API_KEY" not in output
    assert bakeoff.confirmed()[0]["n"] == "7"


def test_a_sure_verdict_stands_against_a_shorter_confirmation(bakeoff, server):
    server.respond = erring(0.6)
    bakeoff.run(BASELINE)
    bakeoff.run(CONFIRM)
    (sure,) = bakeoff.confirmed()
    bakeoff.write_sentences(made_up_sentences(63)[60:], "tiny.txt")
    for flags in f"{CONFIRM} --limit 2", f"{ONE} --confirm tiny.txt":
        assert bakeoff.run(flags).grid["llama-3.1-8b"]["verdict"] == "behind"
        assert bakeoff.confirmed() == [sure]


def test_two_terminals_share_each_of_the_teachers_replies(bakeoff, teacher):
    bakeoff.run(f"{ONE} qwen-8b --stages baseline")
    teacher.respond = lambda request: time.sleep(0.3) or personas.teacher(request)
    commands = [f"--candidates {label} --confirm mine.txt --limit 19" for label in ("llama-3.1-8b", "qwen-8b")]
    for process in list(map(bakeoff.start, commands)):
        finish(process)
    assert len(teacher.requests) == 19 and [row["n"] for row in bakeoff.confirmed()] == ["19", "19"]


def test_another_output_limit_pays_only_for_new_sentences(bakeoff, server, teacher):
    short = [example for example in made_up_sentences(40) if len(example.tokens) < 23][:8]
    longest = max(made_up_sentences(10), key=lambda example: len(example.tokens))
    bakeoff.run(BASELINE)
    bakeoff.write_sentences([*short[:6], longest])
    bakeoff.run(CONFIRM)
    server.requests = []
    teacher.requests = []
    bakeoff.write_sentences(short)
    bakeoff.run(f"{CONFIRM} --max-tokens 30000")
    assert set(passages(server)) == set(passages(teacher)) == {example.passage for example in short[6:]}


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_folder_is_scored_by_its_own_gold(tmp_path, server, teacher, relocate):
    (tmp_path / "first").mkdir()
    first = Bakeoff(tmp_path / "first", server.url, teacher.url)
    first.write_sentences(made_up_sentences(3))
    first.run(f"{BASELINE} --held-out {first.folder / 'mine.txt'} --out {first.csv.name}")
    relocate(first.folder, tmp_path / "second")
    second = Bakeoff(tmp_path / "second", server.url, teacher.url)
    gold = second.folder / "mine.txt"
    gold.write_text(gold.read_text("utf-8").replace("| lexical | ὁ |", "| lexical | ὅς |", 1), encoding="utf-8")
    second.run("--restore")
    assert float(second.row()["field_mean"]) < 1


def test_replacing_a_row_of_other_instructions_says_how_to_keep_both(bakeoff):
    (bakeoff.folder / "terse.txt").write_text("Analyse it.")
    bakeoff.run(f"{BASELINE} --instructions terse.txt")
    output = bakeoff.run(BASELINE)
    assert "That started from terse.txt" in output and "To keep both, give --label NAME with --instructions" in output
    assert [run["instructions_file"] for run in bakeoff.history("*baseline*")] == ["terse.txt", None]


@pytest.mark.parametrize(("label", "served"), [("gpt-oss-20b", "gpt-4o"), ("llama-3.1-8b", "meta-llama/Llama-3.1-8B")])
def test_another_model_gives_an_error_row(bakeoff, server, label, served):
    server.served_as = lambda request: served
    assert "another model answered" in bakeoff.run(f"--candidates {label} --stages baseline", status=1)
    assert has_no_scores(bakeoff.row())


def write_text(bakeoff, name, examples):
    path = bakeoff.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(example.passage for example in examples), encoding="utf-8")


def test_analyses_of_other_texts_or_by_other_rows_are_all_kept(bakeoff):
    bakeoff.run(BASELINE)
    bakeoff.run(OLLAMA)
    names = ["a/speech.txt", "b/speech.txt", "a/speech.md"]
    for name, example in zip(names, HELD_OUT, strict=False):
        write_text(bakeoff, name, [example])
        bakeoff.run(f"{ONE} --analyse {name}")
    bakeoff.run(f"--provider ollama {ONE} --analyse a/speech.txt")
    assert len({path.read_bytes() for path in bakeoff.folder.glob("speech_*.txt")}) == 4


def test_a_part_of_an_analysis_never_replaces_the_whole(bakeoff, server):
    write_text(bakeoff, "speech.txt", HELD_OUT[:6])
    bakeoff.run(BASELINE)
    bakeoff.run(f"{ONE} --analyse speech.txt")
    path = bakeoff.folder / "speech_llama-3.1-8b_baseline.txt"
    whole = path.read_bytes()
    bakeoff.sql("UPDATE replies SET is_retired = 1")
    server.requests = []
    server.respond = lambda request: personas.perfect(request) if len(server.requests) <= 3 else Http(402)
    output = bakeoff.run(f"{ONE} --analyse speech.txt --concurrency 1", status=1)
    assert "Analysed 3 of 6" in output and "is left as it is" in output and path.read_bytes() == whole


def test_a_sub_score_that_the_gold_leaves_open_is_blank(bakeoff):
    path = bakeoff.write_sentences(made_up_sentences(3))
    opened = re.sub(r"(?m)^(t\w+) \| [a-z ]+ \| [a-z ]+$", r"\1 | ?", path.read_text("utf-8"))
    path.write_text(opened, encoding="utf-8")
    bakeoff.run(f"{BASELINE} --held-out mine.txt --out {bakeoff.csv.name}")
    assert (bakeoff.row()["mean"], bakeoff.row()["vu_mean"]) == ("1.0000", "")


def test_analyse_text_takes_the_rows_own_route(bakeoff, server, teacher, monkeypatch):
    entry = CANDIDATES[2] | {"label": "own", "api_base_env": "OWN_URL", "api_key_env": "OWN_KEY"}
    bakeoff.with_roster_entry(entry)
    bakeoff.env |= {"OWN_URL": teacher.url, "OWN_KEY": "its-own-key"}
    bakeoff.run("--candidates own --stages baseline")
    monkeypatch.chdir(bakeoff.folder)
    for name, value in bakeoff.env.items():
        monkeypatch.setenv(name, value)
    (draft,) = analyse_text(HELD_OUT[0].passage, "own")
    assert draft.analysis and not server.requests and [it.key for it in teacher.requests] == ["its-own-key"] * 11
