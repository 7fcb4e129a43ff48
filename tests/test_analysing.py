"""From a text as editors print it to analysed Greek, and back into the bakeoff as gold."""

import re
import unicodedata
from dataclasses import replace

import conllu
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grammatike import GOLD_EXAMPLES, split_sentences, syntax_metric, tokenize, validate
from grammatike.data.drafts import as_conllu, as_gold_file, draft
from grammatike.data.edited_text import Sentence
from grammatike.data.gold_file import read_gold
from grammatike.replies import read_reply

from . import personas
from .fixtures.made_up_sentences import made_up_sentences
from .harness import BASELINE, ONE, Output
from .stand_in import Http
from .test_durability import kill_when

SENTENCES = [example for example in GOLD_EXAMPLES if example.passage.endswith(".") and "«" not in example.passage][:6]
ANALYSE = f"{ONE} --analyse text.txt"


@pytest.mark.parametrize(
    ("printed", "tokens"),
    [
        ("κ[α]λῶν ἀν⟨ὴρ⟩ [ἦν] λό̣γος", "καλῶν ἀνὴρ ἦν λόγος"),
        ("ποῦ ’στιν, ὦ ᾿γαθέ, μὴ 'στω", "ποῦ ʼστιν , ὦ ʼγαθέ , μὴ ʼστω"),
        ("᾿Αργεῖοι ῞Ελληνες ῾Ρόδος", "Ἀργεῖοι Ἕλληνες Ῥόδος"),
        ("ἀλλ‘ ἐγώ δ´ ὁ ἀλλ΄ οὐ δ᾽ἐγώ τ' ἦν γʼ ἄν ἐπ\u0313 αὐτῷ", "ἀλλ’ ἐγώ δ’ ὁ ἀλλ’ οὐ δ’ ἐγώ τ’ ἦν γ’ ἄν ἐπ’ αὐτῷ"),
        ("ιβ΄ ἔτη δ΄ μῆνες ͵ασ\u0374", "ιβʹ ἔτη δʹ μῆνες ͵ασʹ"),
        ("ὅ,τι λέγει", "ὅ,τι λέγει"),
        ("οἱ στρα-\r\n  τιῶται ἔφυ- 5\nγον", "οἱ στρατιῶται ἔφυγον"),
        ("‘οὐ σύ γε’ εἶπε ‘παρ’ ἡμῖν δ’ ἦν’", "“ οὐ σύ γε ” εἶπε “ παρ’ ἡμῖν δ’ ἦν ”"),
        ("εἶπεν . . . οὐδέν", "εἶπεν . . . οὐδέν"),
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_printed_forms(printed, tokens, form):
    (sentence,) = split_sentences(unicodedata.normalize(form, printed))
    assert [token.text for token in tokenize(sentence.passage)] == tokens.split()


def test_sentences_end_at_stops_and_section_numbers_become_citations():
    text = "A TITLE\n\n[3] ἦλθον· ‘τί λέγεις;’ [4] οὐδὲν\nεἶπε (5) τότε [5]. ναί.\n\n§ 1.2 ὕει\n\n327a. νίφει\u037e"
    assert [(it.citation, it.slug, it.passage) for it in split_sentences(text)] == [
        ("3", "3 (1)", "ἦλθον·"),
        ("3", "3 (2)", "“τί λέγεις;”"),
        ("4", "4 (1)", "οὐδὲν εἶπε τότε ."),
        ("5", "5 (1)", "ναί."),
        ("1.2", "1.2 (1)", "ὕει"),
        ("327a", "327a (1)", "νίφει;"),
    ]


@given(st.text("αβνὁ ’‘'᾿΄[]-\n.;1,", max_size=40))
def test_no_letter_is_lost(text):
    passages = "".join(sentence.passage for sentence in split_sentences(f"ν {text}"))
    assert re.findall("[αβνὁ]", passages) == re.findall("[αβνὁ]", f"ν {text}")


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
    assert "at most 6 requests; estimated at" in bakeoff.run(f"{ANALYSE} --dry-run") and not server.requests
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
    (pronoun,) = relative.filter(deprel="relative_pronoun")
    assert relative[pronoun["head"] - 1]["form"] == "ἵππος" and relative.metadata["citation"] == "3"
    assert pronoun["deps"] in ([("direct_object", 9)], "9:direct_object") and pronoun["misc"]["VerbalUnit"] == "t8"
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


@pytest.mark.parametrize(
    ("content", "message"), [("o( ku/wn tre/xei.", "is in Beta Code"), ("A dog runs.", "no Greek")]
)
def test_what_is_not_unicode_greek_is_refused_by_name(bakeoff, content, message):
    (bakeoff.folder / "text.txt").write_text(content)
    assert message in bakeoff.run("--only-teacher --analyse text.txt", status=2)
