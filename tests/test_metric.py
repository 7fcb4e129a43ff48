import unicodedata
from dataclasses import replace

import dspy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grammatike import (
    GOLD_EXAMPLES,
    TokenAnalysis,
    find_unanchored_coordinated_verbs,
    syntax_metric,
    tokenize,
    validate,
)
from grammatike.scheme import Analysis
from grammatike.tables import TokenGraph, VerbalUnits, write_table

from .fixtures.gold_examples import BY_SLUG
from .personas import flawed

# Ten field checks (three for each word, one for the stop), three relations and two types.
TINY = """t2|independent|linking verb
==
t0|ἀγαθός|lexical|ἀγαθός|t2|t2|predicate
t1|τις|lexical|τις|t2|t2|subject
t2|ἦν|lexical|εἰμί/ἔμμι|t2|root|unit verb
t3|.|punctuation"""


def analysis(text, *changes):
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    units, graph = text.split("==")
    return Analysis(VerbalUnits(units), TokenGraph(graph))


def text_of(slug):
    return f"{BY_SLUG[slug].verbalunits}\n==\n{write_table(BY_SLUG[slug].tokengraph)}"


@pytest.mark.parametrize(
    ("old", "new", "field", "relation", "vu"),
    [
        ("εἰμί/ἔμμι", "εἶμι", 9 / 10, 1, 1),
        ("lexical|τις", "lexical|τίς", 9 / 10, 1, 1),
        ("εἰμί/ἔμμι", "εἰμί/εἶμι", 9 / 10, 1, 1),
        ("subject", "nominative", 1, 2 / 4, 1),
        ("t2|subject", "t0|subject", 1, 2 / 4, 1),
        ("|t2|subject", "", 1, 2 / 3, 1),
        ("subject", "subject|t0|apposition", 1, 3 / 4, 1),
        ("linking verb", "intransitive", 1, 1, 1 / 2),
        ("==", "t0|aside|intransitive\n==", 1, 1, 2 / 4),
        ("==", "t2|independent|linking verb\n==", 1, 1, 2 / 4),
        ("t1|τις|lexical|τις|t2|t2|subject\n", "", 7 / 10, 2 / 3, 1),
        ("t1|τις|lexical|τις|t2|t2|subject", "t1|τις", 7 / 10, 2 / 3, 1),
        ("punctuation", "punctuation\nt4|γε|lexical|γε|t2|t2|adverbial", 10 / 13, 3 / 4, 1),
        ("punctuation", "punctuation\nt1|τις|lexical|τις|t2|t2|subject", 10 / 13, 3 / 4, 1),
        ("t2|ἦν", "t2|ἔφη", 7 / 10, 2 / 4, 0),
    ],
)
def test_scores_worked_out_on_paper(old, new, field, relation, vu):
    result = syntax_metric(analysis(TINY), analysis(TINY, old, new))
    assert (result.field_score, result.relation_score, result.vu_score) == pytest.approx((field, relation, vu))
    assert result.score == pytest.approx(0.2 * field + 0.5 * relation + 0.3 * vu)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("εἰμί/ἔμμι", "ἔμμι"),
        ("εἰμί/ἔμμι", "εἰμὶ1"),
        ("εἰμί/ἔμμι", "εἰμ\u1f77"),
        (TINY, unicodedata.normalize("NFD", TINY)),
        ("lexical|ἀγαθός", "lexical|ἀγᾰθόϲ"),
        ("t0|ἀγαθός", "T0|αγαθοσ’"),
        ("unit verb", "Unit_Verb"),
        ("t2|subject", "-|-|t2|subject"),
    ],
)
def test_spelling_and_slot_never_cost(old, new):
    assert syntax_metric(analysis(TINY), analysis(TINY, old, new)).score == 1


def test_implied_tokens_match_by_kind_and_not_by_id():
    gold, text = BY_SLUG["mountain-road"], text_of("mountain-road")
    assert syntax_metric(gold, analysis(text, "t1_implied", "t11_implied")).score == 1
    assert syntax_metric(gold, analysis(text, "implied eimi", "implied repetition")).vu_score == pytest.approx(2 / 6)


def test_feedback_names_the_word_and_what_was_expected():
    feedback = syntax_metric(
        analysis(TINY), analysis(TINY, "subject", "dative", "linking verb", "intransitive")
    ).feedback
    assert feedback.splitlines() == [
        "τις (t1): expected 'subject' to ἦν (t2), found 'dative' to ἦν (t2)",
        "ἦν (t2): semantic_type should be linking verb, not intransitive",
    ]


def test_a_failed_prediction_scores_nothing():
    assert syntax_metric(GOLD_EXAMPLES[0], dspy.Prediction(), None, "predict", None).score == 0


@given(st.sampled_from(GOLD_EXAMPLES), st.floats(0, 1), st.integers(0, 99), st.randoms())
def test_row_order_is_free_padding_never_pays_and_every_loss_is_explained(gold, error_rate, seed, chance):
    units, graph = flawed(gold, error_rate, seed)
    result = syntax_metric(gold, Analysis(units, graph))
    assert 0 <= result.score <= 1
    assert (result.score == 1) == (not result.mistakes)
    assert syntax_metric(gold, Analysis(units[::-1], chance.sample(graph, len(graph)))).score == result.score
    for padding in chance.choice(gold.tokengraph), TokenAnalysis(id="t99"):
        assert syntax_metric(gold, Analysis(units, [*graph, padding])).score < result.score


@pytest.mark.parametrize(
    ("old", "new", "finding"),
    [
        ("t3|.|punctuation", "", ". (t3) has no row"),
        ("t2|subject", "t9|subject", "points to 't9'"),
        ("t2|subject", "root|subject", "only a unit verb"),
        ("t2|subject", "t2|nominative", "unknown relation"),
        ("τις|t2|t2", "τις|t0|t2", "the rule gives t2"),
        ("lexical|τις", "lexical|-", "has no lemma"),
        ("punctuation", "punctuation|-|-|t2|adverbial", "is punctuation"),
        ("punctuation", "punctuation\nt4|γε|lexical|γε", "not a token of the passage"),
        ("t2|independent", "t7|independent", "has no anchor token"),
        ("independent", "aside", "needs the relation 'aside'"),
        ("linking verb", "intransitive", "it has a predicate"),
    ],
)
def test_validate_finds(old, new, finding):
    tokens = tokenize("ἀγαθός τις ἦν.")
    assert validate(tokens, analysis(TINY)) == []
    assert finding in "\n".join(validate(tokens, analysis(TINY, old, new)))


def test_validate_survives_a_cycle():
    looped = analysis(TINY, "t2|predicate", "t1|predicate", "t2|subject", "t0|subject")
    assert "the rule gives -" in "\n".join(validate(tokenize("ἀγαθός τις ἦν."), looped))


def test_a_verb_joined_to_an_anchored_one_must_be_anchored():
    in_a_pair = analysis(text_of("sons-share-estate"), "t6|independent|transitive active\n", "")
    assert ["ἔλαχεν (t6), which anchors nothing" in line for line in find_unanchored_coordinated_verbs(in_a_pair)] == [
        True
    ]
    lone = analysis(text_of("captain-orders-chores"), "==", "t7|indirect statement|transitive active\n==")
    assert find_unanchored_coordinated_verbs(lone) == [
        "καὶ (t8) joins σχίζειν (t7) to φέρειν (t10), which anchors nothing"
    ]


OPEN_ELLIPSIS = ("punctuation", "punctuation\nt1_implied|-|?")
WITH_IMPLIED = (
    "punctuation",
    "punctuation\nt0_implied|-|implied eimi|-|t0_implied|root|unit verb",
    "==",
    "t0_implied|independent|intransitive\n==",
)


@pytest.mark.parametrize(
    ("opened", "free", "costly"),
    [
        (("lexical|τις", "lexical|?"), ("lexical|τις", "lexical|τίς"), ("t1|τις|lexical", "t1|τις|numeral")),
        (("τις|t2|t2|subject", "τις|?|-|?"), ("t2|t2|subject", "t0|t0|dative|t2|agent"), ("t1|τις", "t9|τις")),
        (("t2|subject", "?|subject"), ("t2|subject", "t0|subject"), ("t2|subject", "t2|subject|t0|subject")),
        (("t2|subject", "t2|subject|-|?"), ("t2|subject", "t0|dative|t2|subject"), ("t2|subject", "t2|dative")),
        (("==", "t0|?\n=="), ("==", "t0|aside|intransitive\n=="), ("==", "t0|aside\nt0|aside\n==")),
        (("linking verb", "?"), ("linking verb", "intransitive"), ("t2|independent|linking verb", "")),
        (OPEN_ELLIPSIS, WITH_IMPLIED, (*WITH_IMPLIED, "punctuation", "punctuation\nt2_implied|-|implied eimi")),
    ],
)
def test_open_cells_neither_earn_nor_cost(opened, free, costly):
    gold = analysis(TINY, *opened)
    assert validate(tokenize("ἀγαθός τις ἦν."), gold) == []
    assert syntax_metric(gold, analysis(TINY)).score == syntax_metric(gold, analysis(TINY, *free)).score == 1
    assert syntax_metric(gold, analysis(TINY, *costly)).score < 1


def test_a_sub_score_with_nothing_settled_drops_out_of_the_blend():
    result = syntax_metric(analysis(TINY, "independent|linking verb", "?"), analysis(TINY, "subject", "dative"))
    assert (result.vu_score, result.score) == (None, pytest.approx((0.2 + 0.5 * 2 / 4) / 0.7))


@given(st.sampled_from(GOLD_EXAMPLES), st.floats(0, 1), st.randoms())
def test_opening_cells_keeps_a_right_answer_right_and_padding_still_never_pays(example, share, chance):
    def opened(row, *columns):
        return replace(row, **{name: "?" for name in columns if getattr(row, name) and chance.random() < share})

    graph = [opened(row, "lemma", "verbalunitid", "relationship1", "relationship2") for row in example.tokengraph]
    gold = Analysis([opened(unit, "syntactic_type", "semantic_type") for unit in example.verbalunits], graph)
    assert (syntax_metric(gold, example).score, validate(example.tokens, gold)) == (1, [])
    units, rows = flawed(example, 0.3, 1)
    padded = Analysis([*units, units[0]], [*rows, chance.choice(rows)])
    assert syntax_metric(gold, padded).score < syntax_metric(gold, Analysis(units, rows)).score
