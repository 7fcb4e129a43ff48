"""The relation and syntactic type of a verb, and the relation of the word that opens its clause."""

from contextlib import suppress
from typing import NamedTuple

from . import lexicon
from .nominal_rules import in_attributive_position, is_absolute, nominal
from .rejection import Doubt, sure
from .word import NOTHING, OPEN_LINK, Link, Word


class Use(NamedTuple):
    link: Link | None
    syntactic_type: str | None = None  # None if the verb anchors nothing


def finite(verb: Word) -> Use:
    if not verb.head:
        sure(verb.role == "PRED")
        others = [other for other in verb.sentence if other.role == "PRED" and other.is_verb and other is not verb]
        if verb.in_parenthesis:
            sure(not verb.conjuncts and not all(other.in_parenthesis for other in others))
            return Use(Link("aside", NOTHING), "aside")
        # Of two main verbs that are not joined, one may be an aside.
        sure(all(other in verb.conjuncts or other.in_parenthesis for other in others))
        return Use(Link("unit verb", None), "independent")
    sure(verb.role not in ("PRED", "ExD"))
    if verb.head.role == "AuxC":
        sure(verb.head.lemma not in lexicon.COORDINATORS and verb.head.position < verb.position and verb.head.head)
        return Use(Link("unit verb", verb.head), "dependent")
    first = opening_word(verb) or (opening_word(verb.conjuncts[0]) if verb.conjuncts else None)
    if first:
        return Use(Link("unit verb", first), "dependent")
    sure(verb.role == "OBJ" and verb.head.lemma == "φημί")
    sure(not any(word.lemma in lexicon.RELATIVE_WORDS for word in verb.children))
    return Use(Link("direct quote", verb.head), "direct quote")


def opening_word(verb: Word) -> Word | None:
    """The relative or interrogative that opens the clause of a finite verb."""
    if verb.kind != "finite" or not verb.head or verb.head.role == "AuxC" or verb.role in ("PRED", "ExD"):
        return None
    first = verb.phrase[0]
    word = first.after if first.kind == "preposition" else first
    if word.is_verb or next((above for above in word.ancestors() if above.kind == "finite"), None) is not verb:
        return None
    if word.lemma in lexicon.RELATIVE_WORDS:
        return word
    is_asked = _is_asked(verb, word) and word.lemma in lexicon.INTERROGATIVES
    # After a stop or a comma, or before a question mark, the question may be direct.
    is_direct = verb.sentence[-1].form == ";" or verb.sentence[first.position - 1].kind == "punctuation"
    return word if is_asked and not is_direct else None


def _is_asked(verb: Word, opener: Word) -> bool:
    return verb.role == "OBJ" and verb.governor.lemma in lexicon.ASKING and verb.governor.position < opener.position


def opener(word: Word, verb: Word) -> list[Link]:
    sure(verb.is_placed and not word.doubtful)
    if verb.role == "ATR" and verb.governor.role != "AuxP":
        return _relative_pronoun(word, verb.governor)
    if word.lemma in lexicon.INTERROGATIVES | {"ὅσος"} and verb.role == "OBJ" and verb.governor.lemma in lexicon.ASKING:
        return _interrogative(word, verb)
    if word.lemma in lexicon.RELATIVE_ADVERBS:
        sure(verb.role == "ADV" and verb.governor.is_verb)
        return [Link("subordinating conjunction", verb.governor)]
    sure(word.lemma in lexicon.RELATIVE_PRONOUNS and not word.children)
    return [_role_of_clause(word, verb), _role_within_clause(word, may_be_attracted=True)]


def _relative_pronoun(pronoun: Word, antecedent: Word) -> list[Link]:
    sure(pronoun.lemma in lexicon.RELATIVE_PRONOUNS and antecedent.is_nominal)
    sure(antecedent.position < pronoun.position or antecedent.lemma in lexicon.DEMONSTRATIVES)
    sure(pronoun.matches(antecedent) and antecedent not in antecedent.conjuncts[:-1])
    return [Link("relative pronoun", antecedent), _role_within_clause(pronoun, pronoun.case == antecedent.case)]


def _role_within_clause(pronoun: Word, may_be_attracted: bool) -> Link:
    with suppress(Doubt):
        sure(pronoun.is_placed)
        link = nominal(pronoun)
        sure(not (may_be_attracted and link.label in ("genitive", "dative")))
        sure(link.label not in ("attributive", "genitive absolute"))
        return link
    return OPEN_LINK


def _role_of_clause(pronoun: Word, verb: Word) -> Link:
    """Of a relative clause with no antecedent. The tree gives its role to the verb, and the scheme to the pronoun."""
    head = verb.governor
    if head.role == "AuxP":
        sure(head is pronoun.before and head.lemma in lexicon.PREPOSITIONS.get(pronoun.case, ()))
        return Link("object of preposition", head)
    # In the genitive or dative, the case may be either clause's.
    sure(head.is_verb and (pronoun.case in ("nominative", "accusative") or pronoun.governor.role == "AuxP"))
    if verb.role == "SBJ":
        sure(head.kind == "finite" or head.governor.lemma in lexicon.WITH_INFINITIVE_CLAUSE)
        return Link("subject", head)
    if verb.role == "PNOM":
        sure(head.lemma in lexicon.COPULAS)
        return Link("predicate", head)
    sure(verb.role == "OBJ" and head.lemma not in lexicon.NO_DIRECT_OBJECT and head.voice != "p")
    sure(pronoun.case == "accusative" or (pronoun.case, pronoun.gender) == ("nominative", "n"))
    sure(not any(child.kind == "infinitive" for child in head.dependents("OBJ", "SBJ")))
    sure(not (head.lemma in lexicon.SAYING and head.dependents("OCOMP")))
    return Link("direct object", head)


def _interrogative(word: Word, verb: Word) -> list[Link]:
    sure(_is_asked(verb, word) and word.lemma in lexicon.INTERROGATIVES and word.governor.is_verb)
    # As a predicate it would have no relation to show that its verb is linking.
    sure(word.role in ("SBJ", "OBJ", "ADV") and all(child.case == "genitive" for child in word.children))
    return [Link("subordinating conjunction", verb.governor)]


def conjunction(word: Word) -> Link:
    head = word.governor
    verbs = [child for child in word.children if child.is_verb or child.may_be_verb]
    sure(word.lemma in lexicon.CONJUNCTIONS and head.is_verb and verbs)
    sure(verbs == (verbs[0].conjuncts or verbs[:1]))
    sure(any(verb.kind == "finite" for verb in verbs) or all(map(_completes_conjunction, verbs)))
    sure(word.position < verbs[0].position and verbs[0].role in ("ADV", "OBJ", "SBJ"))
    return Link("subordinating conjunction", head)


def _completes_conjunction(word: Word) -> bool:
    head = word.governor
    return (
        word.kind == "infinitive"
        and not word.articles
        and head.role == "AuxC"
        and head.lemma in lexicon.WITH_INFINITIVE
    )


def _completes_nominal(word: Word) -> bool:
    """Beside a neuter adjective, or a noun that goes with ἐστί, the infinitive may as well be the subject."""
    head = word.governor
    if head.kind == "adjective":
        return word.role in ("ADV", "OBJ") and head.gender != "n"
    return head.kind == "noun" and word.role in ("ATR", "OBJ") and head.case == "accusative"


def _completes_seeming(word: Word) -> bool:
    """δοκῶ may also be "I think", with an indirect statement."""
    head = word.governor
    may_be_reported = head.person in ("1", "2") or any(it.case == "accusative" for it in word.dependents("SBJ"))
    return head.lemma == "δοκέω" and word.role in ("OBJ", "SBJ") and not may_be_reported


def infinitive(word: Word) -> Use:
    head = word.governor
    if word.articles:
        return Use(nominal(word))
    if _completes_conjunction(word) or _completes_nominal(word) or _completes_seeming(word):
        return Use(Link("complementary infinitive", head))
    sure(head.role != "AuxC" and head.is_verb and word.role in ("OBJ", "SBJ"))
    if head.lemma in lexicon.SAYING and word.role == "OBJ":
        return Use(Link("indirect statement", head), "indirect statement")
    if head.lemma in lexicon.COMPLETED_BY_INFINITIVE:
        sure(head.lemma != "πείθω" or head.voice == "a")  # "be convinced that"
        return Use(Link("complementary infinitive", head))
    has_predicate = any(child.is_nominal and child.lemma != "οἷος" for child in head.dependents("PNOM"))
    sure(word.role == "SBJ" and head.lemma == "εἰμί" and has_predicate)
    return Use(Link("subject", head))


def participle(word: Word) -> Use:
    head = word.governor
    if word.role == "AuxV":
        sure(head.lemma == "εἰμί" and head.kind == "finite" and word.tense == "r")
        return Use(Link("auxiliary", head))
    if word.role == "ATR" and word.agrees_with(head):
        return _participle_on_noun(word, head)
    if word.articles:
        return Use(nominal(word), "attributive")
    sure(head.is_verb and word.case)
    if word.role == "ADV":
        if not is_absolute(word):
            _require_circumstantial(word, head)
        noun = NOTHING
        with suppress(Doubt):
            noun = _agreeing_noun(word) or head
        return Use(Link("circumstantial participle", noun), "circumstantial")
    if word.role in ("PNOM", "OBJ") and head.lemma in lexicon.COMPLETED_BY_PARTICIPLE:
        sure(word.case == (head.case or "nominative"))
        return Use(None)
    is_perceived = word.role == "OBJ" and head.lemma in lexicon.PERCEIVING and word.case == "accusative"
    sure(is_perceived and word.dependents("SBJ"))
    return Use(Link("indirect statement", head), "indirect statement")


def _participle_on_noun(word: Word, noun: Word) -> Use:
    if in_attributive_position(word):
        sure(noun.kind == "noun" or noun.articles)
        return Use(Link("attributive participle", noun), "attributive")
    is_definite = noun.articles or noun.is_name or noun.kind in ("pronoun", "article")
    # After ὁ ... noun, a participle is still attributive if another modifier stands between them.
    is_enclosed = noun.articles and noun.articles[0].after is not noun and word.position > noun.position
    sure(is_definite and not is_enclosed and not noun.conjuncts)
    _require_circumstantial(word, noun.governor)
    return Use(Link("circumstantial participle", noun), "circumstantial")


def _require_circumstantial(word: Word, verb: Word) -> None:
    ambiguous = lexicon.AMBIGUOUS_WITH_PARTICIPLE if word.case == "nominative" else lexicon.FINDING
    sure(verb.lemma not in ambiguous)


def _agreeing_noun(word: Word) -> Word | None:
    """The noun of a circumstantial participle, which the treebank hangs on the verb; None if none is expressed."""
    if is_absolute(word):
        return next((noun for noun in word.dependents("SBJ") if noun.is_nominal), NOTHING)
    verb = word.governor
    if word.case != "nominative":
        nouns = [noun for noun in verb.children if noun.is_nominal and noun.agrees_with(word)]
        sure(len(nouns) == 1 and word.case != "genitive")
        return nouns[0]
    clause = next((above for above in word.ancestors() if above.kind in ("finite", "ellipsis")), NOTHING)
    sure(clause.kind == "finite")
    shared = [noun for noun in clause.shares if noun.role == "SBJ"]
    if subjects := clause.dependents("SBJ") or shared:
        is_of_all = word.number == "p" and len(subjects) > 1
        sure(is_of_all or (len(subjects) == 1 and subjects[0].agrees_with(word)))
        sure(subjects[0].is_nominal or subjects[0].kind == "article")
        return subjects[0]
    # The subject of another clause could fairly be called its noun.
    others = [other for other in word.sentence if other.role == "SBJ" and other.case == "nominative"]
    others = [other for other in others if other.position < word.position or other.governor in word.ancestors()]
    others = [other for other in others if other.governor.person in (clause.person, "")]
    sure(not any(other.matches(word) or other.conjuncts for other in others))
    sure(verb is clause and word.number == verb.number)
    return None
