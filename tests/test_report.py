"""The leaderboard, the report and the user's own held-out sets, through the script."""

import io
import re
import shutil
from collections import Counter

import pytest

from grammatike.bakeoff.show.console import Console
from grammatike.data.gold_file import read_gold, write_gold

from . import personas
from .fixtures.gold_examples import HELD_OUT, TRAINING
from .fixtures.made_up_sentences import made_up_sentences
from .harness import BASELINE, ONE, PROJECT
from .stand_in import CutOff, Http

ERROR_RATES = {
    "Llama-3.3-70B-Instruct": 0.01,
    "gpt-oss-20b": 0.2,
    "Qwen2.5-7B-Instruct": 0.24,
    "Phi-4-mini-instruct": 0.7,
}
ROSTER = "--candidates llama-3.3-70b gpt-oss-20b qwen-8b phi-4-mini --stages baseline --score-teacher"


def test_ten_sentences_show_only_a_large_gap_and_a_hundred_a_small_one(bakeoff, server):
    server.respond = lambda request: personas.erring(request, ERROR_RATES[request.model.partition("/")[2]])
    ten = bakeoff.run(ROSTER).grid
    assert [ten[label]["verdict"] for label in ("llama-3.3-70b", "phi-4-mini")] == ["open", "behind"]
    assert bakeoff.row(label="stand-in-teacher")["provider"] == "teacher"

    bakeoff.write_sentences(made_up_sentences(100))
    output = bakeoff.run(f"{ROSTER} --held-out mine.txt")
    assert "llama-3.3-70b (huggingface, baseline) is as good as the teacher" in output
    assert {row["n"] for row in bakeoff.rows()} == {"10"}, "each set has its own file"


def test_gain_gap_and_the_report_of_every_stage(bakeoff, server, teacher):
    server.respond = personas.learner
    bakeoff.run(f"{ONE} --max-metric-calls 12 --score-teacher")
    bakeoff.report.unlink()
    server.requests, teacher.requests = [], []
    bakeoff.run("--report", MODEL=None, HUGGINGFACE_API_KEY=None)
    assert server.requests == teacher.requests == []
    baseline, gepa = float(bakeoff.row(label="llama-3.1-8b")["mean"]), float(bakeoff.row("gepa")["mean"])
    report = bakeoff.report.read_text(encoding="utf-8")
    assert re.search(rf"gain \+{gepa - baseline:.3f}\??, {(gepa - baseline) / (1 - baseline):.0%} of the gap", report)
    assert "floor, 0.09" in report

    sentences = bakeoff.rows(bakeoff.records / "sentences.csv")
    assert Counter(row["passage"] for row in sentences) == {example.passage: 4 for example in HELD_OUT}
    assert sum(float(row["score"]) for row in sentences if row["stage"] == "gepa") / 10 == pytest.approx(gepa, abs=1e-4)


def test_the_headline_chooses_the_cheapest_row_that_is_good_enough(bakeoff, server):
    for label, price in ("dear", (9, 9)), ("cheap", (1, 1)), ("broken", (0, 0)):
        bakeoff.with_roster_entry({"label": label, "model": f"huggingface/me/{label}", "price": price})
    server.respond = lambda request: (
        Http(404, b"x" * 150)
        if "broken" in request.model
        else personas.erring(request, 0.02 * ("cheap" in request.model))
    )
    bakeoff.write_sentences(made_up_sentences(20))
    flags = "--candidates dear cheap broken deepseek-r1-distill-llama-70b --stages baseline --held-out mine.txt"
    output = bakeoff.run(f"{flags} --score-teacher --margin 0.3 --out r.csv", status=1)
    assert "The choice so far: cheap (huggingface, baseline) is as good as the teacher" in output
    assert output.grid["broken"]["baseline"] == "error"


def test_a_terminal_gets_a_bar_with_the_count_the_tokens_and_the_best_score():
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    with Console(terminal := Terminal()).progress("gepa", 4) as progress:
        progress.answered()
        progress.heard("eight ch")
        progress.scored(0.0)
        bar = terminal.getvalue().rpartition("\r")[2]
    assert re.search(r"gepa: +25%.* 1/4 .*2 tokens, best so far 0\.000", bar) and "\n" not in bar


def test_sentences_right_words_to_correct_and_costs_are_worked_out_on_paper(bakeoff, server):
    def respond(request):
        text = personas.perfect(request)
        return (
            text.replace("|lexical|ὁ|article", "|lexical|ὅς|dative", 2)
            if request.passage == HELD_OUT[0].passage
            else text
        )

    bakeoff.with_roster_entry({"label": "mine", "model": "huggingface/me/mine", "price": (0, 10)})
    server.respond, server.count_tokens = respond, lambda text: 2000 if "<passage>" in text else 500
    line = bakeoff.run("--candidates mine --stages baseline").grid["mine"]
    words = sum(row.tokentype == "lexical" for example in HELD_OUT for row in example.tokengraph)
    assert (line["to correct"], line["dollars"]) == (f"{200 / words:.0f}", f"{500 * 190 / words * 10 / 1000:.2f}")
    assert ">9 of 10<" in bakeoff.report.read_text(encoding="utf-8")
    output = bakeoff.run(
        "--candidates mine --stages gepa --max-metric-calls 90 --dry-run", MODEL="openai/claude-opus-5"
    )
    assert "the candidate's part: likely $0.50 and 1 min" in output and "the teacher's part: likely $" in output


def test_a_row_with_no_record_is_listed_apart_and_an_edited_one_is_pointed_out(bakeoff):
    bakeoff.run("--candidates qwen-8b phi-4-mini gpt-oss-20b --stages baseline")
    (bakeoff.records / "baseline_huggingface_qwen-8b.json").write_text("{damaged")
    bakeoff.csv.write_text(bakeoff.csv.read_text().replace("~4B,baseline,10,1.0000", "~4B,baseline,10,0.2"))
    output = bakeoff.run("--report")
    assert [output.grid[label]["baseline"] for label in ("gpt-oss-20b", "qwen-8b")] == ["1.000", "(1.000)"]
    assert "phi-4-mini (huggingface, baseline): 1.0000, where the file has 0.2" in output


def test_no_verdict_rests_on_a_failing_teacher_and_no_gain_on_changed_settings(bakeoff, server, teacher):
    bakeoff.with_short_roster("llama-3.1-8b")
    server.respond = lambda request: CutOff("t0|") if request.limit == 900 else personas.perfect(request)
    bakeoff.run(f"{BASELINE} --max-tokens 900")
    bakeoff.run(f"{ONE} --stages bootstrap")
    teacher.respond = lambda request: "Οὐκ ἐθέλω."
    output = bakeoff.run("--only-teacher")
    assert (len(server.requests), len(teacher.requests)) == (20, 13)
    assert "too many of its replies failed" in output and "The choice" not in output
    assert "its output limit was 900" in bakeoff.report.read_text(encoding="utf-8")


def test_a_row_lost_to_a_stale_spreadsheet_is_noticed_and_can_be_restored(bakeoff):
    assert "Run a stage first" in bakeoff.run("--restore", status=2)
    bakeoff.run(BASELINE)
    stale = bakeoff.csv.read_bytes()
    bakeoff.run("--candidates qwen-8b --stages baseline")
    whole = bakeoff.rows()
    bakeoff.csv.write_bytes(stale)
    assert "qwen-8b (huggingface, baseline). --restore" in bakeoff.run("--report")
    assert "--restore" not in bakeoff.run("--restore")
    assert bakeoff.rows() == whole


def test_limit_is_balanced_and_repeatable_and_training_sentences_are_left_out(bakeoff, server):
    sentences = made_up_sentences(200)
    lopsided = [example for number, example in enumerate(sentences) if number < 30 or number % 10 == 0]
    bakeoff.write_sentences([*TRAINING[:2], *lopsided])
    bakeoff.write_sentences(lopsided[::-1], "reversed.txt")
    assert "Left out 2 also in training" in bakeoff.run(f"{BASELINE} --held-out mine.txt --limit 20")
    assert set(Counter(personas.KNOWN[request.passage].construction for request in server.requests).values()) == {2}
    bakeoff.run(f"{ONE} --stages bootstrap --held-out reversed.txt --limit 20")
    (path,) = bakeoff.folder.glob("*.csv")
    assert [row["n"] for row in bakeoff.rows(path)] == ["20", "20"]
    assert not (bakeoff.folder / "optimized_llama-3.1-8b_huggingface_bootstrap.json").exists()


def test_mixing_held_out_sets_is_refused_before_any_request(bakeoff, server):
    bakeoff.write_sentences(made_up_sentences(10))
    bakeoff.run(BASELINE)
    bakeoff.run(f"{BASELINE} --held-out mine.txt --out mine.csv")
    into_the_usual_file = f"--out {bakeoff.csv.name}"
    for flags in "--out mine.csv", f"--held-out mine.txt {into_the_usual_file}", f"--limit 5 {into_the_usual_file}":
        assert "never share a file" in bakeoff.run(f"{BASELINE} {flags}", status=2)
    shutil.rmtree(bakeoff.records)
    assert "never share a file" in bakeoff.run(f"{BASELINE} --held-out mine.txt {into_the_usual_file}", status=2)
    shutil.rmtree(bakeoff.folder / "mine_records")
    (bakeoff.folder / "mine.csv").write_text(bakeoff.csv.read_text().replace("baseline,10,", "baseline,300,"))
    assert "never share a file" in bakeoff.run(f"{BASELINE} --out mine.csv", status=2)
    assert len(server.requests) == 20


def test_a_treebank_is_converted(bakeoff, server):
    (bakeoff.folder / "trees").mkdir()
    (bakeoff.folder / "trees/mine.xml").write_text(
        """<treebank xml:lang="grc"><sentence id="1">
        <word id="1" form="ὁ" lemma="ὁ" postag="l-s---mn-" relation="ATR" head="2"/>
        <word id="2" form="γεωργὸς" lemma="γεωργός" postag="n-s---mn-" relation="SBJ" head="4"/>
        <word id="3" form="ἵππον" lemma="ἵππος" postag="n-s---ma-" relation="OBJ" head="4"/>
        <word id="4" form="τρέφει" lemma="τρέφω" postag="v3spia---" relation="PRED" head="0"/>
        <word id="5" form="." lemma="punc1" postag="u--------" relation="AuxK" head="0"/>
        </sentence><sentence id="2"><word id="1" form="ναί"/></sentence></treebank>""",
        encoding="utf-8",
    )
    server.respond = lambda request: "<verbalunits>t3|independent|transitive active</verbalunits>"
    output = bakeoff.run(f"{BASELINE} --held-out trees")
    assert "Kept 1 of the treebank's 2 sentences." in output and "mean 0.3000" in output
    assert [request.passage for request in server.requests] == ["ὁ γεωργὸς ἵππον τρέφει."]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "slug: a\nwords", "a.txt, line 2"),
        ("a.xml", "<treebank>\n<", "line 2"),
        ("a.txt", write_gold(TRAINING[:1]), "no sentence"),
    ],
    ids=["gold file", "XML", "all in training"],
)
def test_a_bad_held_out_file_is_a_usage_error(bakeoff, server, name, content, message):
    (bakeoff.folder / name).write_text(content, encoding="utf-8")
    assert message in bakeoff.run(f"{BASELINE} --held-out {name}", status=2)
    assert server.requests == []


def test_files_of_format_1_still_open(bakeoff):
    """The fixture is a stand-in's run, stored by release 0.1.0. It must never be regenerated."""
    import dspy

    from grammatike import SyntaxAnalysis

    shutil.copytree(PROJECT / "tests/fixtures/format_1", bakeoff.folder, dirs_exist_ok=True)
    assert "no run record" not in bakeoff.run("--report --out stand_in.csv")
    assert len(bakeoff.rows(bakeoff.folder / "stand_in_records/sentences.csv")) == 2
    program = dspy.ChainOfThought(SyntaxAnalysis)
    program.load(bakeoff.folder / "saved_program.json")
    assert len(program.predict.demos) == 1


def test_a_file_of_format_1_on_other_sentences_can_be_added_to(bakeoff):
    shutil.copytree(PROJECT / "tests/fixtures/format_1", bakeoff.folder, dirs_exist_ok=True)
    (gold,) = bakeoff.folder.glob("stand_in_records/gold_*.txt")
    personas.teach_personas(read_gold(gold.read_text(encoding="utf-8"), "gold"))
    output = bakeoff.run(f"{BASELINE} --out stand_in.csv --held-out {gold}")
    assert [output.grid["llama-3.1-8b"]["baseline"], output.grid["stand-in"]["bootstrap"]] == ["1.000", "0.717"]
