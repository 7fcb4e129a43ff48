"""From a text as editors print it to analysed Greek, and back into the bakeoff as gold."""

import re
from dataclasses import replace

import conllu
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grammatike import GOLD_EXAMPLES, syntax_metric, validate
from grammatike.bakeoff.running import question_about
from grammatike.bakeoff.running.analysing import _likely_question
from grammatike.data.conllu_file import as_conllu
from grammatike.data.drafts import as_gold_file, draft
from grammatike.data.gold_file import read_gold
from grammatike.data.sentence import Sentence
from grammatike.replies import read_reply

from . import personas
from .fixtures.made_up_sentences import made_up_sentences
from .harness import BASELINE, ONE, PROJECT, Output, fresh_program
from .stand_in import Http
from .test_documented_commands import run_python
from .test_durability import kill_when

SENTENCES = [example for example in GOLD_EXAMPLES if example.passage.endswith(".") and "«" not in example.passage][:6]
ANALYSE = f"{ONE} --analyse text.txt"


@given(st.sampled_from(GOLD_EXAMPLES), st.randoms(use_true_random=False), st.floats(0, 0.5))
def test_any_answer_makes_a_gold_file_that_opens(example, chance, rate):
    pieces = re.split(r"([|\n>;])", personas.reply_text(example.verbalunits, example.tokengraph))
    spoilt = [
        chance.choice([*pieces[::2], "?", "t99", ""]) if at % 2 == 0 and chance.random() < rate else piece
        for at, piece in enumerate(pieces)
    ]
    answer = read_reply("".join(spoilt), example.tokens) or example
    drafted = draft(Sentence("1", "1 (1)", example.passage), answer)
    (gold,) = read_gold(as_gold_file([drafted], "a model"), "draft")
    assert validate(gold.tokens, gold) == [] and (rate > 0 or syntax_metric(example, gold).score == 1)
    assert len(conllu.parse(as_conllu([drafted]))[0]) == len(gold.tokengraph)


def test_a_gold_file_with_three_tokens_for_ho_ti_still_opens():
    rows = "t0|ὅ|lexical|ὅς|?|-|?\nt1|,|punctuation\nt2|τι|lexical|τις|?|-|?"
    assert len(read_gold(f"slug: a\npassage: ὅ,τι\nverbalunits:\nt0|?\ntokengraph:\n{rows}", "old")[0].tokens) == 3


@pytest.fixture
def text(bakeoff):
    printed = " ".join(f"[{number}] {example.passage}" for number, example in enumerate(SENTENCES, start=1))
    (bakeoff.folder / "text.txt").write_text(printed.replace("’", "᾽"), encoding="utf-8")


def test_the_best_row_writes_three_files_and_a_failure_stops_nothing(bakeoff, server, text):
    server.respond = personas.learner
    bakeoff.run(f"{ONE} --stages baseline bootstrap")
    scored, results, server.requests = server.requests[-1], bakeoff.csv.read_bytes(), []
    assert "at most 6 requests; likely" in bakeoff.run(f"{ANALYSE} --dry-run") and not server.requests
    spoil = {
        SENTENCES[0].passage: lambda reply: reply.replace("article >", "<b>determiner</b> >", 1),
        SENTENCES[1].passage: lambda reply: "No.",
        SENTENCES[3].passage: lambda reply: Http(500),
    }
    server.respond = lambda request: spoil.get(request.passage, str)(personas.perfect(request))
    output = bakeoff.run(f"{ANALYSE} --retries 0 --concurrency 1", status=1)
    assert "2 (1): not analysed" in output and "Analysed 4 of 6; 1 have faulty cells" in output
    assert server.requests[0].messages[:-1] == scored.messages[:-1] and bakeoff.csv.read_bytes() == results

    server.requests = []
    bakeoff.run(f"{ANALYSE} --retries 0", status=1)
    assert len(server.requests) == 2, "only the failed sentences are tried again"

    files = {
        path.suffix: path.read_text(encoding="utf-8") for path in bakeoff.folder.glob("text_llama-3.1-8b_bootstrap.*")
    }
    first, second, *_ = read_gold(files[".txt"], "draft")
    assert (first.tokengraph[0].relationship1, syntax_metric(SENTENCES[2], second).score) == ("?", 1)
    assert "# οἱ (t0) has the unknown relation 'determiner'" in files[".txt"] and SENTENCES[1].passage in files[".txt"]
    relative = conllu.parse(files[".conllu"])[1]
    (pronoun,) = relative.filter(deprel="dep:relativepronoun")
    assert relative[pronoun["head"] - 1]["form"] == "ἵππος" and relative.metadata["citation"] == "3"
    assert ("dep:directobject", 9) in pronoun["deps"] and pronoun["misc"]["VerbalUnit"] == "t8"
    assert "model-labelled by" in files[".html"]


def test_a_killed_run_resumes_and_an_edited_file_is_never_overwritten(bakeoff, server, text):
    bakeoff.run(BASELINE)
    server.requests = []
    kill_when(bakeoff, server, f"{ANALYSE} --concurrency 1", lambda request: len(server.requests) > 4)
    bakeoff.run(ANALYSE)
    assert "left as it is" not in bakeoff.run(ANALYSE) and len(server.requests) == 2
    path = bakeoff.folder / "text_llama-3.1-8b_baseline.txt"
    path.write_bytes(corrected := path.read_bytes() + b"# checked\n")
    assert "Wrote text_llama-3.1-8b_baseline-2.txt" in bakeoff.run(ANALYSE) and path.read_bytes() == corrected


def test_the_teacher_drafts_the_gold_on_which_models_are_then_compared(bakeoff, teacher):
    sentences = [it.copy(passage=re.sub(r"\d+", "ιβʹ", it.passage)) for it in made_up_sentences(6)]
    for example in sentences:
        example.tokengraph = [
            replace(row, token="ιβʹ") if row.tokentype == "numeral" else row for row in example.tokengraph
        ]
    personas.teach_personas(sentences)
    (bakeoff.folder / "text.txt").write_text("\n".join(example.passage for example in sentences), encoding="utf-16")
    bakeoff.run("--only-teacher --analyse text.txt")
    assert not bakeoff.csv.exists()
    whose = "(model-labelled by openai/stand-in-teacher, baseline)"
    output = bakeoff.run(f"{BASELINE} --held-out text_stand-in-teacher_baseline.txt")
    assert whose in Output("\n".join(output.screen)) and "mean 1.0000" in output
    bakeoff.run(BASELINE)
    assert whose in bakeoff.run(f"{ONE} --confirm text_stand-in-teacher_baseline.txt") and len(teacher.requests) == 12


TEXTS = PROJECT / "tests/fixtures/texts"


def test_what_is_refused_costs_no_request(bakeoff, teacher):
    assert "line 7" in bakeoff.run(f"--only-teacher --analyse {TEXTS}/pdf-paste.txt", status=2)
    assert "add --only-teacher" in bakeoff.run(f"--analyse {TEXTS}/leiden.txt", status=2)
    assert not teacher.requests


def test_a_dry_run_shows_the_first_sentences_and_what_was_left_out(bakeoff, teacher):
    output = bakeoff.run(f"--only-teacher --analyse {TEXTS}/tei-prose.xml --dry-run --limit 2")
    assert "as TEI: 5 sentences" in output and "4.7.21 (2): ὄνομα δὲ τῷ ὄρει ἦν Θήχης." in output
    assert "deleted words (1): ἱερὸν" in output and "at most 2 requests" in output and not teacher.requests


def test_a_sentence_that_is_not_wholly_greek_is_named_first_and_never_sent(bakeoff, teacher):
    lines = [SENTENCES[0].passage, "τὸ σῶμα κιuνεῖται.", SENTENCES[1].passage]
    (bakeoff.folder / "text.txt").write_text("\n".join(lines), encoding="utf-8")
    output = bakeoff.run("--only-teacher --analyse text.txt", status=1)
    assert output.index("text.txt, line 2: κιuνεῖται") < output.index("Analysing") and "Analysed 2 of 3" in output
    assert {request.passage for request in teacher.requests} == set(lines[::2])


def test_a_limit_takes_the_first_sentences_and_never_replaces_the_whole(bakeoff, server, text):
    bakeoff.run(BASELINE)
    server.requests = []
    bakeoff.run("--analyse text.txt --limit 2")
    assert {request.passage for request in server.requests} == {it.passage for it in SENTENCES[:2]}
    assert "Wrote text_llama-3.1-8b_baseline.txt" in bakeoff.run("--analyse text.txt") and len(server.requests) == 6
    assert "Wrote text_llama-3.1-8b_baseline-2.txt" in bakeoff.run("--analyse text.txt --limit 2")


def test_a_corrected_gold_file_is_redrawn_with_no_request(bakeoff, teacher, text):
    bakeoff.run("--only-teacher --analyse text.txt")
    gold = bakeoff.folder / "text_stand-in-teacher_baseline.txt"
    for wrong, right in ("| ἵππος | t", "| πῶλος | t"), ("| πῶλος | t", "| ὄνος | t"):
        gold.write_text(corrected := gold.read_text(encoding="utf-8").replace(wrong, right), encoding="utf-8")
        bakeoff.run(f"--analyse {gold.name}", MODEL=None)
        assert all(right.split()[1] in gold.with_suffix(it).read_text(encoding="utf-8") for it in (".html", ".conllu"))
        assert gold.read_text(encoding="utf-8") == corrected
    assert len(teacher.requests) == 6 and len(list(bakeoff.folder.glob("text_*"))) == 3
    assert "# citation = 3\n" in gold.with_suffix(".conllu").read_text(encoding="utf-8")
    assert "baseline-2.txt" in bakeoff.run("--only-teacher --analyse text.txt")


def test_a_kept_reply_is_looked_for_under_the_prompt_that_dspy_sends():
    first, second = (question_about(fresh_program(), it.passage) for it in SENTENCES[:2])
    assert _likely_question(first, SENTENCES[1].passage, SENTENCES[1].tokens) == second


def test_python_reads_a_file_with_its_citations(bakeoff):
    bakeoff.run(BASELINE)
    (bakeoff.folder / "text.cex").write_text(f"#!ctsdata\nurn:cts:a:b.c:3.4|{SENTENCES[0].passage}", encoding="utf-16")
    program = """from pathlib import Path; from grammatike.bakeoff import analyse_text
print([(it.sentence.citation, it.failure) for it in analyse_text(Path("text.cex"))])"""
    assert run_python(bakeoff, program) == "[('3.4', '')]\n"
