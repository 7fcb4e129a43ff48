"""Results outlive what a scholar does next: correcting the gold, rerunning, bringing wording and sentences."""

import json

import pytest

from grammatike import SyntaxAnalysis
from grammatike.data.gold_file import write_gold

from . import personas
from .fixtures.gold_examples import HELD_OUT
from .fixtures.made_up_sentences import made_up_sentences
from .harness import BASELINE, ONE
from .personas import HINT
from .stand_in import Http

BOOTSTRAP = f"{ONE} --stages bootstrap"
USUAL_FILE = "--out model_bakeoff_results.csv"


def test_a_corrected_cell_rescores_every_row_once_and_for_free(bakeoff, server):
    mine = bakeoff.write_sentences(made_up_sentences(10))
    bakeoff.run(f"{BASELINE} --held-out mine.txt {USUAL_FILE}")
    mine.write_text(
        mine.read_text(encoding="utf-8").replace("| lexical | ὁ |", "| lexical | ὅς |", 1), encoding="utf-8"
    )
    output = bakeoff.run(f"--candidates qwen-8b --stages baseline --held-out mine.txt {USUAL_FILE}")
    today = bakeoff.row(label="qwen-8b")["mean"]
    assert today < bakeoff.row(label="llama-3.1-8b")["mean"] == "1.0000", "a run changes only its own rows"
    notice = f"llama-3.1-8b (huggingface, baseline): {today}, where the file has 1.0000"
    assert notice in output and notice in bakeoff.report.read_text(encoding="utf-8") and "Not comparable" not in output

    kept = bakeoff.records / "baseline_huggingface_llama-3.1-8b.json"
    assert [it["examples"][0]["score"] for it in bakeoff.history("*llama*.json")] == [1], "a run is never changed"
    written = kept.stat().st_mtime_ns
    assert notice in bakeoff.run("--report") and kept.stat().st_mtime_ns == written
    mine.unlink()
    assert "replaces the mean of 1.0000" in bakeoff.run("--restore")
    assert ({row["mean"] for row in bakeoff.rows()}, len(server.requests)) == ({today}, 20)
    assert "--restore" not in bakeoff.run("--report")


def test_a_repeated_sentence_is_rescored_by_the_entry_that_scored_it(bakeoff):
    mine = bakeoff.write_sentences(made_up_sentences(2))
    text = mine.read_text(encoding="utf-8")
    repeats = text[text.index("slug: ") :].replace("slug: ", "slug: again-").replace("| ὁ |", "| ὅς |")
    mine.write_text(text + repeats.replace("| ὅς | lexical", "| ὁ | lexical"), encoding="utf-8")
    output = bakeoff.run(f"{BASELINE} --held-out mine.txt")
    assert "Left out 2 repeated" in output and "with a mean of 1.000" in output and "--restore" not in output


def test_a_reply_that_an_older_reader_could_not_read_is_read_again(bakeoff):
    bakeoff.run(BASELINE)
    record = bakeoff.record()
    record["fingerprint"]["scorer"] = "older"
    record["examples"][0] |= {"outcome": "unparseable", "score": 0}
    (bakeoff.records / "baseline_huggingface_llama-3.1-8b.json").write_text(json.dumps(record))
    assert "with a mean of 1.000" in bakeoff.run("--report")


def test_an_error_leaves_a_scored_record_whose_row_is_missing(bakeoff, server):
    bakeoff.run("--candidates qwen-8b --stages baseline")
    stale = bakeoff.csv.read_bytes()
    bakeoff.run(BASELINE)
    bakeoff.csv.write_bytes(stale)
    server.respond = lambda request: Http(402)
    bakeoff.run(BASELINE, status=1)
    bakeoff.run("--restore")
    assert [(row["mean"], row["error"]) for row in bakeoff.rows()] == [("1.0000", "")] * 2


def test_a_rerun_says_what_it_replaces_and_keeps_it(bakeoff, server):
    bakeoff.run(f"{ONE} --stages baseline bootstrap")
    first, stale = bakeoff.record("bootstrap"), bakeoff.csv.read_bytes()
    server.respond = personas.learner
    output = bakeoff.run("--model me/other --label llama-3.1-8b --stages bootstrap")
    assert "replaces the mean of 1.0000, scored by huggingface/meta-llama/Llama-3.1-8B-Instruct" in output
    assert bakeoff.history("*bootstrap_*")[0] == first
    assert "llama-3.1-8b [me/other] (huggingface, bootstrap): its model was" in bakeoff.report.read_text("utf-8")

    newer = bakeoff.rows()
    bakeoff.csv.write_bytes(stale)
    bakeoff.run("--restore")
    assert bakeoff.rows() == newer


@pytest.mark.parametrize("whose", ["edited", "another file's"])
def test_a_saved_program_that_is_not_the_rows_own_is_kept(bakeoff, whose):
    path = bakeoff.folder / "optimized_llama-3.1-8b_huggingface_bootstrap.json"
    bakeoff.run(BOOTSTRAP if whose == "edited" else f"{BOOTSTRAP} --max-labeled-demos 5 --out other.csv")
    if whose == "edited":
        path.write_bytes(path.read_bytes().replace(b"Analyse", b"Kindly analyse"))
    before = json.loads(path.read_bytes())
    assert "replaces a saved program" in bakeoff.run(BOOTSTRAP)
    assert bakeoff.history("optimized_*") == [before]


def test_restore_leaves_out_the_records_of_another_held_out_set(bakeoff):
    bakeoff.run(BASELINE)
    bakeoff.csv.unlink()
    bakeoff.run(f"--candidates qwen-8b --stages baseline --limit 3 {USUAL_FILE}")
    bakeoff.run("--restore")
    assert [(row["label"], row["n"]) for row in bakeoff.rows()] == [("qwen-8b", "3")]


@pytest.mark.parametrize("naming", [f"{ONE} --label mine", "--model meta-llama/Llama-3.1-8B-Instruct --label mine"])
def test_own_instructions_start_every_stage_and_are_compared_with_the_stock_ones(bakeoff, server, teacher, naming):
    server.respond = personas.learner
    wording = f"{SyntaxAnalysis.instructions}\n{HINT * 3}"
    (bakeoff.folder / "mine.txt").write_bytes(wording.replace("\n", " \r\n").encode("utf-16"))
    bakeoff.run(BASELINE)
    server.requests = []
    output = bakeoff.run(f"{naming} --instructions mine.txt --max-metric-calls 12")
    assert all(HINT * 3 in request.text for request in server.requests + teacher.requests[1:])
    assert bakeoff.record(label="mine")["starting_instructions"] == wording
    gain = float(bakeoff.row(label="mine")["mean"]) - float(bakeoff.row(label="llama-3.1-8b")["mean"])
    assert f"{gain:+.3f}"[:-1] in bakeoff.report.read_text("utf-8") and "Not comparable" not in output
    bakeoff.run(f"{BOOTSTRAP} --instructions mine.txt --score-teacher")
    assert "started from other instructions" in bakeoff.report.read_text("utf-8")
    assert bakeoff.row(label="stand-in-teacher+mine")["provider"] == "teacher"


@pytest.mark.parametrize("content", [b" \n", b"{\\rtf1 Analyse}", b"PK\x03\x04\x00\xff"])
def test_instructions_that_are_not_text_are_refused(bakeoff, content):
    (bakeoff.folder / "mine.txt").write_bytes(content)
    assert "UTF-8" in bakeoff.run(f"{BASELINE} --instructions mine.txt", status=2)


def test_own_training_sentences_are_spread_and_never_held_out_ones(bakeoff, server, teacher):
    sentences = sorted(made_up_sentences(40), key=lambda example: example.construction)
    bakeoff.write_sentences([*sentences, HELD_OUT[0]])
    assert "at most 550 requests to the candidate" in bakeoff.run(f"{ONE} --training mine.txt --dry-run")
    server.respond = personas.learner
    output = bakeoff.run(f"{ONE} --training mine.txt --max-metric-calls 40 --max-labeled-demos 6")
    assert "Left out 1 of the training sentences" in output and "No gain" not in bakeoff.report.read_text("utf-8")
    assert bakeoff.record("gepa")["training_name"] == "40 sentences of mine.txt"
    asked = {request.passage for request in server.requests} - {example.passage for example in HELD_OUT}
    assert asked and asked <= {example.passage for example in sentences}
    demos = bakeoff.record("bootstrap")["program"]["predict"]["demos"]
    assert len({personas.KNOWN[demo["passage"]].construction for demo in demos}) == 6

    (bakeoff.folder / "mine.txt").write_text(write_gold(HELD_OUT), encoding="utf-8")
    assert "leaves 0 sentences" in bakeoff.run(f"{ONE} --training mine.txt", status=2)
