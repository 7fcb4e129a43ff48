"""The relation and syntactic type of a verb, and the relation of the word that opens its clause."""

from typing import NamedTuple

from . import lexicon
from .nominal_rules import in_attributive_position, is_absolute, nominal
from .rejection import Reason, Rejected, require
from .word import Link, Word


class Use(NamedTuple):
    link: Link | None
    syntactic_type: str | None = None  # None if the verb anchors nothing


def finite(verb: Word) -> Use:
    if verb.lemma == "φημί":  # without an infinitive, it frames a quotation
        require(any(child.kind == "infinitive" for child in verb.children), Reason.SPEECH)
    if not verb.head:
        return Use(Link("unit verb", None), "independent")
    require(verb.role not in ("PRED", "ExD"), Reason.SPEECH)
    opener = verb.head if verb.head.role == "AuxC" else opening_word(verb)
    if not opener:
        is_relative = any(word.lemma in lexicon.RELATIVE_WORDS for word in verb.phrase)
        raise Rejected(Reason.RELATIVE if is_relative else Reason.SPEECH)
    # A word of another clause in the midst of this one is more often a slip than a hyperbaton.
    clause = (verb.head if opener is verb.head else verb).phrase
    inside = [word for word in verb.sentence[clause[0].position : clause[-1].position] if word.is_content]
    strangers = [word for word in inside if word not in clause and word.role != "CONNECTOR"]
    require(all("ExD" in (word.role, word.governor.role) for word in strangers), Reason.CLAUSE)
    return Use(Link("unit verb", opener), "dependent")


def opening_word(verb: Word) -> Word | None:
    """The relative pronoun or interrogative that opens the clause of a finite verb."""
    if verb.kind != "finite" or not verb.head or verb.head.role == "AuxC":
        return None
    first = verb.phrase[0]
    if verb.role == "ATR":
        pronoun = first.after if first.kind == "preposition" else first
        is_own = next((word for word in pronoun.ancestors() if word.kind == "finite"), None) is verb
        return pronoun if is_own and pronoun.lemma in lexicon.RELATIVE_PRONOUNS else None
    is_asked = verb.role == "OBJ" and verb.head.lemma in lexicon.ASKING and verb.head.position < first.position
    return first if is_asked and first.lemma in lexicon.INTERROGATIVES and first.governor.is_verb else None


def relative_pronoun(pronoun: Word, verb: Word) -> list[Link]:
    antecedent = verb.governor
    require(antecedent.is_nominal and antecedent.position < pronoun.position, Reason.RELATIVE)
    require(pronoun.matches(antecedent) and not pronoun.children and not antecedent.conjuncts, Reason.RELATIVE)
    role = nominal(pronoun)
    may_be_attracted = role.label in ("genitive", "dative") and pronoun.case == antecedent.case
    require(not may_be_attracted and role.label not in ("attributive", "genitive absolute"), Reason.RELATIVE)
    return [Link("relative pronoun", antecedent), role]


def interrogative(word: Word, verb: Word) -> list[Link]:
    # As a predicate it would have no relation to show that its verb is linking.
    require(word.role in ("SBJ", "OBJ", "ADV"), Reason.CLAUSE)
    require(all(child.case == "genitive" for child in word.children), Reason.CLAUSE)
    require(word.sentence[-1].form != ";" or word.lemma.startswith("ὅ"), Reason.SPEECH)
    return [Link("subordinating conjunction", verb.governor)]


def conjunction(word: Word) -> Link:
    head = word.governor
    verbs = [child for child in word.children if child.role not in ("AuxY", "AuxZ")]
    require(word.lemma in lexicon.CONJUNCTIONS and head.is_verb and verbs, Reason.CLAUSE)
    require(verbs == (verbs[0].conjuncts or verbs[:1]) and all(verb.kind == "finite" for verb in verbs), Reason.CLAUSE)
    require(word.position < verbs[0].position, Reason.CLAUSE)
    is_statement = word.lemma in ("ὅτι", "ὡς")
    follows_report = head.lemma in lexicon.REPORTING and head.position < word.position
    allowed = {
        "ADV": not (follows_report and word.lemma in ("ὅτι", "ὡς", "εἰ", "ὅπως")),
        "OBJ": is_statement or (word.lemma == "εἰ" and head.lemma in lexicon.ASKING),
        "SBJ": is_statement and bool(head.dependents("PNOM") or head.voice != "a"),
    }
    require(allowed.get(verbs[0].role), Reason.CLAUSE)
    return Link("subordinating conjunction", head)


def infinitive(word: Word) -> Use:
    head = word.governor
    if word.articles:
        return Use(nominal(word))
    require(head.role != "AuxC", Reason.CLAUSE)
    require(head.is_verb and word.role in ("OBJ", "SBJ"), Reason.INFINITIVE)
    if head.lemma in lexicon.SAYING and word.role == "OBJ":
        return Use(Link("indirect statement", head), "indirect statement")
    if head.lemma in lexicon.COMPLETED_BY_INFINITIVE:
        return Use(Link("complementary infinitive", head))
    has_predicate = any(child.is_nominal and child.lemma != "οἷος" for child in head.dependents("PNOM"))
    require(word.role == "SBJ" and head.lemma == "εἰμί" and has_predicate, Reason.INFINITIVE)
    return Use(Link("subject", head))


def participle(word: Word) -> Use:
    head = word.governor
    if word.role == "AuxV":
        require(head.lemma == "εἰμί" and head.kind == "finite" and word.tense == "r", Reason.PARTICIPLE)
        return Use(Link("auxiliary", head))
    if word.role == "ATR" and word.agrees_with(head):
        return _participle_on_noun(word, head)
    if word.articles:
        return Use(nominal(word), "attributive")
    require(head.is_verb and word.case, Reason.PARTICIPLE)
    if word.role == "ADV":
        return Use(Link("circumstantial participle", _agreeing_noun(word) or head), "circumstantial")
    if word.role in ("PNOM", "OBJ") and head.lemma in lexicon.COMPLETED_BY_PARTICIPLE:
        require(word.case == (head.case or "nominative"), Reason.PARTICIPLE)
        return Use(None)
    is_perceived = word.role == "OBJ" and head.lemma in lexicon.PERCEIVING and word.case == "accusative"
    require(is_perceived and word.dependents("SBJ"), Reason.PARTICIPLE)
    return Use(Link("indirect statement", head), "indirect statement")


def _participle_on_noun(word: Word, noun: Word) -> Use:
    if in_attributive_position(word):
        require(noun.kind == "noun" or noun.articles, Reason.PARTICIPLE)
        return Use(Link("attributive participle", noun), "attributive")
    is_definite = noun.articles or noun.is_name or noun.kind in ("pronoun", "article")
    # After ὁ ... noun, a participle is still attributive if another modifier stands between them.
    is_enclosed = noun.articles and noun.articles[0].after is not noun and word.position > noun.position
    require(is_definite and not is_enclosed and not noun.conjuncts, Reason.PARTICIPLE)
    _require_circumstantial(word, noun.governor)
    return Use(Link("circumstantial participle", noun), "circumstantial")


def _require_circumstantial(word: Word, verb: Word) -> None:
    ambiguous = lexicon.AMBIGUOUS_WITH_PARTICIPLE if word.case == "nominative" else lexicon.FINDING
    require(verb.lemma not in ambiguous, Reason.PARTICIPLE)


def _agreeing_noun(word: Word) -> Word | None:
    """The noun of a circumstantial participle, which the treebank hangs on the verb; None if none is expressed."""
    if is_absolute(word):
        return word.dependents("SBJ")[0]
    verb = word.governor
    _require_circumstantial(word, verb)
    if word.case != "nominative":
        nouns = [noun for noun in verb.children if noun.is_nominal and noun.agrees_with(word)]
        require(len(nouns) == 1 and word.case != "genitive", Reason.PARTICIPLE)
        return nouns[0]
    clause = next(above for above in word.ancestors() if above.kind == "finite")
    shared = [noun for first in clause.conjuncts[:1] for noun in first.dependents("SBJ") if noun.shared]
    if subjects := clause.dependents("SBJ") or shared:
        is_of_all = word.number == "p" and len(subjects) > 1
        require(is_of_all or (len(subjects) == 1 and subjects[0].agrees_with(word)), Reason.PARTICIPLE)
        return subjects[0]
    # The subject of another clause could fairly be called its noun.
    others = [other for other in word.sentence if other.role == "SBJ" and other.case == "nominative"]
    require(not any(other.matches(word) or other.conjuncts for other in others), Reason.PARTICIPLE)
    require(verb is clause and word.number == verb.number, Reason.PARTICIPLE)
    return None
