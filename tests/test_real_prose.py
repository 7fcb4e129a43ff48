"""The rules for constructions that the built-in sentences lack. Every right answer is well formed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grammatike import GOLD_EXAMPLES, tokenize, validate
from grammatike.accents import is_well_formed
from grammatike.replies import read_reply

# Each has its passage, a right answer, a change that breaks the rule, and the finding.
CASES = {
    "a relative with no antecedent": (
        "πωλῶ ἃ περισσεύει",
        """t0|independent|transitive active
        t2|dependent|intransitive
        t0|πωλῶ|lexical|πωλέω|unit verb > root|unit t0
        t1|ἃ|lexical|ὅς|direct object > t0; subject > t2|unit t2
        t2|περισσεύει|lexical|περισσεύω|unit verb > t1|unit t2""",
        ("; subject > t2", ""),
        "no antecedent",
    ),
    "ἤ in a comparison": (
        "σῦκα μᾶλλον ἢ ἐλάας τρώγω",
        """t4|independent|transitive active
        t0|σῦκα|lexical|σῦκον|direct object > t4|unit t4
        t1|μᾶλλον|lexical|μᾶλλον|adverbial > t4|unit t4
        t2|ἢ|lexical|ἤ|connecting word > t0; connecting word > t3|unit t4
        t3|ἐλάας|lexical|ἐλάα|direct object > t4|unit t4
        t4|τρώγω|lexical|τρώγω|unit verb > root|unit t4""",
        ("; connecting word > t3", ""),
        "points to two words",
    ),
    "ὥστε with an infinitive": (
        "ὕει ὥστε μένειν",
        """t0|independent|intransitive
        t0|ὕει|lexical|ὕω|unit verb > root|unit t0
        t1|ὥστε|lexical|ὥστε|subordinating conjunction > t0|unit t0
        t2|μένειν|lexical|μένω|complementary infinitive > t1|unit t0""",
        ("t0|independent|intransitive", "t0|independent|intransitive\nt2|dependent|intransitive"),
        "anchors nothing",
    ),
    "an object's complement": (
        "καλοῦμέν σε κηπουρόν",
        """t0|independent|transitive active
        t0|καλοῦμέν|lexical|καλέω|unit verb > root|unit t0
        t1|σε|lexical|σύ|direct object > t0|unit t0
        t2|κηπουρόν|lexical|κηπουρός|predicate > t0|unit t0""",
        ("transitive active", "linking verb"),
        "so is transitive active",
    ),
    "an implied verb as a head, and an unlisted particle": (
        "καλὸς ἄρα",
        """t1_implied|independent|linking verb
        t0|καλὸς|lexical|καλός|predicate > t1_implied|unit t1_implied
        t1|ἄρα|lexical|ἄρα|adverbial > t1_implied|unit t1_implied
        t1_implied|-|implied eimi|-|unit verb > root|unit t1_implied""",
        ("adverbial > t1_implied", "-"),
        "such a particle is adverbial",
    ),
    "a lemma": (
        "τρέχει",
        """t0|independent|intransitive
        t0|τρέχει|lexical|τρέχω|unit verb > root|unit t0""",
        ("τρέχω", "τρεχω"),
        "not a well-formed Greek word",
    ),
}


def findings(passage, answer):
    return validate(tokenize(passage), read_reply(answer, tokenize(passage)))


@pytest.mark.parametrize(("passage", "answer", "change", "finding"), CASES.values(), ids=CASES)
def test_the_right_answer_passes_and_a_wrong_one_is_named(passage, answer, change, finding):
    assert findings(passage, answer) == []
    assert finding in "\n".join(findings(passage, answer.replace(*change)))


@pytest.mark.parametrize("word", ["ἄνθρωπος", "δῶρον", "Ζεύς", "ὥστε", "ἵλεως", "ῥήτωρ", "τις", "κακοῦργος", "ᾄδω"])
def test_well_formed_words(word):
    assert is_well_formed(word)


@pytest.mark.parametrize("word", ["ζέυς", "κάκουργος", "δώρον", "ανθρωπος", "λογος", "λόγόν", "ἄνθρωπου", "λέγομ", "x"])
def test_ill_formed_words(word):
    assert not is_well_formed(word)


def test_every_built_in_lemma_is_well_formed():
    lemmas = {lemma for example in GOLD_EXAMPLES for row in example.tokengraph if row.lemma for lemma in row.lemmas}
    assert [lemma for lemma in lemmas if not is_well_formed(lemma)] == []


@given(st.text("αεηιουωλρςσ\u0301\u0342\u0313\u0314\u0345\u0308 a", max_size=12))
def test_a_well_formed_word_has_one_accent(word):
    assert not is_well_formed(word) or word.count("\u0301") + word.count("\u0342") == 1
