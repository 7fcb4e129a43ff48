"""The gold set is the instrument."""

from collections import Counter
from difflib import SequenceMatcher

import pytest

from grammatike import (
    GOLD_EXAMPLES,
    SyntaxAnalysis,
    find_unanchored_coordinated_verbs,
    syntax_metric,
    tokenize,
    validate,
)
from grammatike.bakeoff.running.scoring import prompt_for
from grammatike.replies import read_reply
from grammatike.scheme import RELATIONS, SEMANTIC_TYPES, SYNTACTIC_TYPES, TOKEN_TYPES
from grammatike.spelling import letters
from grammatike.verbal_units import verbal_unit_ids

from .fixtures.gold_examples import HELD_OUT, TRAINING
from .harness import PROJECT, cl100k, fresh_program

LABELS = (*RELATIONS, *SEMANTIC_TYPES, *SYNTACTIC_TYPES, *TOKEN_TYPES)


def words(example):
    return [word for token in example.tokens if (word := letters(token.text))]


@pytest.mark.parametrize("example", GOLD_EXAMPLES, ids=lambda example: example.slug)
def test_example_is_well_formed(example):
    assert validate(example.tokens, example) == find_unanchored_coordinated_verbs(example) == []
    assert [(row.id, row.token) for row in example.tokengraph if row.token] == [
        (token.id, token.text) for token in tokenize(example.passage)
    ]
    assert {row.id: row.verbalunitid for row in example.tokengraph} == verbal_unit_ids(example)
    assert 6 <= len(example.tokens) <= 28
    assert syntax_metric(example, example).score == 1


def test_each_construction_is_held_out_once_and_trained_on_twice():
    assert (len(HELD_OUT), len(TRAINING)) == (10, 22)
    constructions = {example.construction for example in HELD_OUT}
    trained = Counter(example.construction for example in TRAINING)
    assert len(constructions) == 10
    assert min(trained[name] for name in constructions) >= 2


def test_training_uses_every_label_and_type():
    rows = [row for example in TRAINING for row in example.tokengraph]
    units = [unit for example in TRAINING for unit in example.verbalunits]
    assert {label for row in rows for label, _ in row.relations} == set(RELATIONS)
    assert {row.tokentype for row in rows} == set(TOKEN_TYPES)
    assert {unit.syntactic_type for unit in units} == set(SYNTACTIC_TYPES)
    assert {unit.semantic_type for unit in units} == set(SEMANTIC_TYPES)


def test_the_held_out_sentences_are_like_real_prose():
    rows = [row for example in HELD_OUT for row in example.tokengraph]
    assert sum(len(example.tokens) for example in HELD_OUT) >= 190
    assert {unit.semantic_type for example in HELD_OUT for unit in example.verbalunits} == set(SEMANTIC_TYPES)
    assert {"agent", "predicate"} <= {row.relationship1 for row in rows} and "implied eimi" in {
        row.tokentype for row in rows
    }
    assert any(sum(row.relatedtoken1 == "root" for row in example.tokengraph) > 1 for example in HELD_OUT)
    assert sum(len(example.tokens) > 20 for example in TRAINING) >= 3


def test_no_held_out_sentence_is_near_a_training_one():
    assert max(SequenceMatcher(None, words(a), words(b)).ratio() for a in HELD_OUT for b in TRAINING) < 0.4


def test_instructions_and_manual_state_every_label():
    manual = (PROJECT / "docs/syntax_model.md").read_text(encoding="utf-8")
    assert [label for label in LABELS if label not in SyntaxAnalysis.instructions or f"`{label}`" not in manual] == []


def test_instructions_hold_no_phrase_of_a_gold_sentence():
    told = f" {' '.join(letters(token.text) for token in tokenize(SyntaxAnalysis.instructions))} "
    phrases = [
        " ".join(words(example)[at : at + 3]) for example in GOLD_EXAMPLES for at in range(len(words(example)) - 2)
    ]
    assert [phrase for phrase in phrases if f" {phrase} " in told] == []


def test_worked_answer_is_well_formed_and_repeating_it_earns_nothing():
    passage, answer = SyntaxAnalysis.instructions.rpartition('Worked tables for "')[2].split('"', 1)
    worked = read_reply(answer, tokenize(passage))
    assert validate(tokenize(passage), worked) == []
    assert [read_reply(answer, example.tokens) for example in GOLD_EXAMPLES] == [None] * 32


def test_a_whole_baseline_request_is_at_most_3000_tokens():
    encoding = cl100k()
    prompts = [prompt_for(fresh_program(), example) for example in GOLD_EXAMPLES]
    assert max(sum(len(encoding.encode(message["content"])) + 4 for message in prompt) for prompt in prompts) <= 3000
