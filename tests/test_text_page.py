"""The page of an analysed text, read in a real browser."""

import re
from dataclasses import replace

import pytest

from grammatike import GOLD_EXAMPLES, tokenize
from grammatike.bakeoff.show import text_page
from grammatike.clauses import lines_of
from grammatike.data.drafts import Draft, draft, draft_of_gold
from grammatike.data.gold_file import gold_example
from grammatike.data.sentence import Sentence
from grammatike.scheme import Analysis, TokenAnalysis, VerbalExpression
from grammatike.tables import read_table

from .fixtures.careless import careless_drafts
from .fixtures.long_sentence import LONG
from .pages import texts

MARKUP = "</script><img/src=x>"
NESTED = gold_example(
    "1.2 (1)",
    "",
    "ὁ παῖς, ἐπεὶ ἰδὼν ἔγνω, φεύγει.",
    read_table(
        VerbalExpression, "t4|circumstantial|intransitive\nt5|dependent|intransitive\nt7|independent|intransitive"
    ),
    read_table(
        TokenAnalysis,
        """t0|ὁ|lexical|ὁ|t7|t1|article
        t1|παῖς|lexical|παῖς|t7|t7|subject
        t2|,|punctuation
        t3|ἐπεὶ|lexical|ἐπεί|t5|t7|subordinating conjunction
        t4|ἰδὼν|lexical|ὁράω|t4|t5|circumstantial participle
        t5|ἔγνω|lexical|γιγνώσκω|t5|t3|unit verb
        t6|,|punctuation
        t7|φεύγει|lexical|φεύγω|t7|root|unit verb
        t8|.|punctuation""",
    ),
)


@pytest.fixture
def page(visit, tmp_path):
    def write(drafts, title="A text", **options):
        path = tmp_path / "text.html"
        path.write_bytes(text_page(title, "A note.", drafts))
        return visit(path, ready="article", **options)

    return write


def shown(tab):
    return texts(tab, "article:not([hidden]) h3")


def test_a_sentence_is_set_out_by_verbal_unit_with_its_tree_and_table_on_demand(page):
    tab = page([draft_of_gold(NESTED)])
    assert [line.depth for line in lines_of(NESTED)] == [0, 1, 2, 1, 0]
    assert texts(tab, ".clause") == [
        "ὁ παῖς, with φεύγει",
        "ἐπεὶ with ἔγνω",
        "ἰδὼν circumstantial, intransitive",
        "ἔγνω, dependent, intransitive",
        "φεύγει. independent, intransitive",
    ]
    lefts = [line.bounding_box()["x"] for line in tab.locator(".clause").all()]
    assert lefts[0] == lefts[4] < lefts[1] == lefts[3] < lefts[2]
    assert not texts(tab, ".frame") and "without findings may still be wrong" in tab.inner_text("body")
    tab.click(".tree summary")
    tab.click(".table summary")
    tab.wait_for_selector("table")
    assert "subject to φεύγει" in texts(tab, ".word .relation") and "subject to φεύγει" in texts(tab, "td")


def test_a_finding_stands_at_its_word_and_model_text_stays_text(page):
    graph = [replace(row, relationship1=MARKUP) if row.id == "t0" else row for row in NESTED.tokengraph]
    drafted = draft(Sentence("1", "1 (1)", NESTED.passage), Analysis(NESTED.verbalunits, graph))
    tab = page([drafted, Draft(Sentence("2", "2 (1)", "ναί."), failure=MARKUP)], title=MARKUP)
    assert texts(tab, ".clause mark") == ["ὁ"] and not texts(tab, "img")
    assert texts(tab, "h1, .remark") == [
        MARKUP,
        f"ὁ was given the function “{MARKUP}”, which the scheme does not have.",
        f"Not analysed: {MARKUP}",
    ]


def test_every_finding_has_a_grammarians_words_and_no_word_is_lost_from_the_lines():
    for drafted in careless_drafts(rates=(0.1, 0.3, 0.5, 1, 1, 1, 1, 1)):
        remarks = " ".join(remark for said in drafted.remarks.values() for remark in said)
        assert bool(remarks) == bool(drafted.findings)
        assert not re.search(r"\bt\d|anchor|root|row|token|None|breaks a rule", remarks)
        words = [row.token for line in lines_of(drafted.analysis) for row in line.rows if row.token]
        assert words == [token.text for token in tokenize(drafted.sentence.passage)]


def test_sentences_are_found_by_citation_by_their_greek_and_by_their_findings(page):
    examples = [it.copy(slug=f"Lys. 1.{2 * at + 1} (1)") for at, it in enumerate([*GOLD_EXAMPLES[:20], NESTED])]
    drafts = list(map(draft_of_gold, examples))
    drafts[3] = replace(drafts[3], remarks={"t0": ["is odd"]})
    drafts[5] = Draft(drafts[5].sentence, failure="no reply")
    tab = page(drafts)
    assert texts(tab, "option") == ["all 21", "1 with findings", "1 not analysed"]
    for wanted in "παις επει", "γιγνωσκω φευγω":
        tab.fill("[name=text]", wanted)
        assert shown(tab) == ["Lys. 1.41 (1)"]
    tab.fill("[name=text]", "")
    for only, slug in ("doubtful", "Lys. 1.7 (1)"), ("failed", "Lys. 1.11 (1)"):
        tab.select_option("[name=only]", only)
        assert shown(tab) == [slug] and tab.inner_text(".count") == "1 of 21 sentences"
    for wanted, slug in ("1.3", "Lys. 1.3 (1)"), ("lys 1.21", "Lys. 1.21 (1)"), ("1.30", "Lys. 1.29 (1)"):
        tab.fill("[name=citation]", wanted)
        tab.press("[name=citation]", "Enter")
        assert texts(tab, ".found h3") == [slug] and 0 < tab.locator(".found").bounding_box()["y"] < 400


@pytest.mark.parametrize(("width", "media"), [(360, "screen"), (703, "print")], ids=["a phone", "A4"])
def test_a_long_tree_keeps_its_size_and_fits(page, width, media):
    tab = page([draft_of_gold(LONG)], width=width if media == "screen" else 1280)
    tab.click(".tree summary")
    tab.wait_for_selector(".trees")
    if media == "print":
        tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    boxes = [word.bounding_box() for word in tab.locator(".word .token").all()]
    assert len(boxes) == len(LONG.tokens) > 60 and all(box["height"] >= 18 for box in boxes)
    assert max(box["x"] + box["width"] for box in boxes) - tab.locator(".frame").bounding_box()["x"] <= width
    middles = [box["x"] + box["width"] / 2 for box in boxes]
    for arc in tab.locator(".arc.rightward:not(.headless)").all():
        tip = (box := arc.bounding_box())["x"] + box["width"]
        assert min(abs(tip - middle) for middle in middles) < 2
    assert tab.locator(".arc:not(.headless), .root").count() == sum(len(row.relations) for row in LONG.tokengraph)
