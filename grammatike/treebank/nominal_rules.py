"""The relation of a noun, pronoun, adjective, article or preposition."""

from collections.abc import Callable

from . import lexicon
from .rejection import Doubt, sure
from .word import Link, Word


def nominal(word: Word) -> Link:
    if word.governor.role == "AuxP":
        return _object_of_preposition(word)
    if word.role == "ATV" and word.lemma in lexicon.QUANTIFIERS:
        sure(word.governor.kind in ("noun", "pronoun") and word.agrees_with(word.governor))
        return Link("attributive", word.governor)
    # In τι κακόν and πάντα κακά the tree makes the other word the modifier, and the scheme this one.
    adjectives = [child for child in word.children if child.kind == "adjective" and child.agrees_with(word)]
    sure(word.role in _RULE_OF_ROLE and word.head and not (word.lemma in ("τις", "πᾶς") and adjectives))
    return _RULE_OF_ROLE[word.role](word, word.governor)


def _object_of_preposition(word: Word) -> Link:
    preposition = word.governor
    sure(preposition.lemma in lexicon.PREPOSITIONS.get(word.case, ()))
    sure(preposition.position < word.position or preposition.lemma == "ἕνεκα")
    return Link("object of preposition", preposition)


def _subject(word: Word, verb: Word) -> Link:
    sure(word.lemma not in lexicon.PREDICATIVE_ADJECTIVES)
    if verb.kind == "finite":
        sure(word.case == "nominative" and _agrees_with_verb(word, verb))
    elif verb.kind == "participle":
        sure(word.case == verb.case and (word.conjuncts or word.matches(verb)))
        if is_absolute(verb):
            sure(verb.governor.is_verb or verb.governor.may_be_verb)
            return Link("genitive absolute", verb.governor)
        sure(verb.role == "OBJ" and not verb.articles)
    else:
        sure(verb.kind == "infinitive" and word.case == "accusative")
        if verb.governor.lemma in lexicon.ORDERING and not verb.articles:
            sure(not verb.is_later_conjunct and verb.governor.voice == "a")
            return Link("direct object", verb.governor)
        sure(verb.governor.lemma in lexicon.WITH_INFINITIVE_CLAUSE or verb.articles or verb.role == "SBJ")
    return Link("subject", verb)


def _agrees_with_verb(subject: Word, verb: Word) -> bool:
    if subject.conjuncts:
        return True
    same_number = subject.number in (verb.number, "") or (subject.gender == "n" and verb.number == "s")
    if subject.lemma in lexicon.PERSONS:
        return same_number and verb.person == lexicon.PERSONS[subject.lemma]
    return same_number and (verb.person == "3" or subject.lemma in lexicon.QUANTIFIERS | lexicon.RELATIVE_PRONOUNS)


def is_absolute(participle: Word) -> bool:
    stands_alone = participle.kind == "participle" and participle.role == "ADV" and not participle.articles
    return stands_alone and participle.case == "genitive" and bool(participle.dependents("SBJ"))


def _predicate(word: Word, verb: Word) -> Link:
    sure(verb.is_verb and (verb.lemma in lexicon.COPULAS or (verb.lemma in lexicon.NAMING and verb.voice in "pe")))
    # Of the two, the one with the article is normally the subject.
    sure(not word.articles or all(other.articles or other.is_name for other in verb.dependents("SBJ")))
    cases = {"finite": ["nominative"], "infinitive": ["nominative", "accusative"], "participle": [verb.case]}
    sure(word.case in cases[verb.kind])
    return Link("predicate", verb)


def _complement(word: Word, verb: Word) -> Link:
    """After a verb of thinking it is instead the predicate of an implied εἶναι."""
    sure(word.case == "accusative" and verb.is_verb and verb.voice != "p" and verb.lemma not in lexicon.SAYING)
    return Link("predicate", verb)


def _object(word: Word, head: Word) -> Link:
    if word.case != "accusative":
        return _oblique(word, head)
    sure(head.is_verb and head.main_verb.lemma not in lexicon.NO_DIRECT_OBJECT)
    if any(child.kind == "infinitive" and not child.articles for child in head.dependents("OBJ", "SBJ")):
        sure(head.lemma in lexicon.ORDERING)
    sure(not (head.lemma in lexicon.SAYING and head.dependents("OCOMP")))  # the subject of an implied εἶναι
    return Link("direct object", head)


def _adjunct(word: Word, head: Word) -> Link:
    if word.case != "accusative":
        is_adverb = word.kind != "noun" and word.gender != "m" and word.number == "s" and not word.articles
        sure(not is_adverb or word.lemma in lexicon.NEVER_ADJECTIVES)
        return _oblique(word, head)
    sure(head.is_verb and word.lemma in lexicon.MEASURES)
    return Link("accusative", head)


def _oblique(word: Word, head: Word) -> Link:
    sure(word.case in ("genitive", "dative") and (head.is_verb or head.is_nominal or word.before is head))
    sure(head.kind not in ("preposition", "article") and head.role not in ("AuxC", "AuxY", "AuxZ"))
    # A dative beside a noun can nearly always be taken with the verb as well.
    sure(word.case == "genitive" or head.kind not in ("noun", "pronoun"))
    return Link(word.case, head)


def _vocative(word: Word, verb: Word) -> Link:
    is_addressed = word.case == "vocative" or any(child.lemma == "ὦ" for child in word.children)
    sure(is_addressed and verb.kind == "finite")
    return Link("vocative", verb)


def _modifier(word: Word, noun: Word) -> Link:
    sure(noun.is_nominal)
    if word.kind == "adjective" and not word.case:  # an indeclinable number
        sure(noun.kind == "noun")
        return Link("attributive", noun)
    if word.case != noun.case:
        sure(not noun.is_verb)
        return _oblique(word, noun)
    if word.kind == "noun":
        return _noun_in_same_case(word, noun)
    if word.lemma in lexicon.NEVER_ADJECTIVES or not word.matches(noun):
        sure(word.case == "genitive" and (word.kind == "pronoun" or word.articles))
        return Link("genitive", noun)
    return _adjective(word, noun)


def _noun_in_same_case(word: Word, noun: Word) -> Link:
    if word.case != "genitive":
        return _appositive(word, noun)
    may_be_appositive = word.number == noun.number and (word.is_name or noun.is_name or noun.kind != "noun")
    sure(not may_be_appositive)
    return Link("genitive", noun)


def _appositive(word: Word, noun: Word) -> Link:
    sure(noun.position < word.position and noun.kind in ("noun", "pronoun"))
    sure(word.number == noun.number or word.conjuncts)
    sure(not _may_name_a_people(word, noun))
    first = (word.conjuncts or [word])[0].phrase[0]
    sure(noun in (first.before, *first.before.ancestors()))
    return Link("apposition", noun)


def _may_name_a_people(word: Word, noun: Word) -> bool:
    """In ἄνδρες Ἀθηναῖοι the second word is as much an adjective as a noun in apposition."""
    return word.is_name and (noun.is_name or noun.lemma == "ἀνήρ")


def _adjective(word: Word, noun: Word) -> Link:
    # τοῦ πατρὸς αὐτοῦ may be "of his father" or "of the father himself".
    sure(not (word.lemma == "αὐτός" and word.case == "genitive" and word.position > noun.position))
    sure(not _may_name_a_people(word, noun))
    if noun.kind != "noun" and not noun.articles:  # neither word is plainly the noun
        is_pronoun = noun.lemma in lexicon.DEMONSTRATIVES | lexicon.NEVER_ADJECTIVES
        on_pronoun = is_pronoun and word.lemma in lexicon.QUANTIFIERS
        on_adjective = word.lemma in lexicon.DETERMINERS and noun.lemma not in lexicon.DETERMINERS
        sure(on_pronoun or word.lemma == "τις" or (on_adjective and noun.kind == "adjective"))
    if word.lemma in lexicon.DEMONSTRATIVES:
        return Link("demonstrative", noun)
    if not in_attributive_position(word):
        sure(word.lemma not in lexicon.PREDICATIVE_ADJECTIVES)
        is_definite = noun.articles or noun.is_name
        sure(not is_definite or word.lemma in lexicon.QUANTIFIERS | {"τις"})
    return Link("attributive", noun)


def in_attributive_position(modifier: Word) -> bool:
    noun = modifier.governor
    first = (modifier.conjuncts or [modifier])[0]
    return bool(first.articles) or any(
        article.position < first.position < noun.position or _introduced_by(article) is first
        for article in noun.articles
    )


def _introduced_by(article: Word) -> Word | None:
    """The modifier that an article after its noun stands before."""
    noun = article.governor
    if article.position < noun.position or not article.is_token:
        return None
    candidates = [word for word in (article.after, *article.after.ancestors()) if word.head is noun]
    return next((word for word in candidates if word.role in ("ATR", "AuxP") and word.kind != "article"), None)


def article(word: Word) -> Link:
    noun = word.governor
    if word.role != "ATR":  # ὁ δέ, "and he"
        is_pronoun = word.role in ("SBJ", "OBJ") and word.next_token.lemma in ("δέ", "μέν")
        sure(is_pronoun and all(child.is_verb or not child.is_content for child in word.children))
        sure(word.role == "SBJ" or not any(child.is_verb for child in word.children))
        return nominal(word)
    sure(noun.is_nominal and not word.children)
    sure(word.agrees_with(noun) or not noun.case)
    if word.position < noun.position:
        sure(word is noun.articles[0])
        return Link("article", noun)
    modifier = _introduced_by(word)
    if not modifier:
        raise Doubt
    # In Περικλῆς ὁ Ξανθίππου the article belongs to an omitted "son".
    agrees = modifier.agrees_with(word)
    sure(agrees or (not noun.is_name and word is not noun.articles[0]))
    return Link("article", modifier)


def preposition(word: Word) -> Link:
    head = word.governor
    objects = [child for child in word.children if child.role not in ("AuxY", "AuxZ")]
    sure(word.role == "AuxP" and objects and objects == (objects[0].conjuncts or objects[:1]))
    sure(objects[0].is_nominal or word.lemma not in ("ὑπό", "ὡς", "πλήν", "μέχρι", "ἅμα"))
    sure(objects[0].role in ("ADV", "OBJ", "ATR", "PNOM"))
    if head.is_verb:
        return Link("agent" if word.lemma == "ὑπό" and objects[0].case == "genitive" else "adverbial", head)
    if head.kind == "adjective" and not head.articles and objects[0].role in ("ADV", "OBJ") and word.lemma != "ὑπό":
        return Link("adverbial", head)
    sure((head.kind == "noun" or (head.kind != "pronoun" and head.articles)) and objects[0].role == "ATR")
    sure(in_attributive_position(word) or (word.before is head and not head.articles))
    return Link("attributive", head)


_RULE_OF_ROLE: dict[str, Callable[[Word, Word], Link]] = {
    "SBJ": _subject,
    "PNOM": _predicate,
    "OCOMP": _complement,
    "OBJ": _object,
    "ADV": _adjunct,
    "ATR": _modifier,
    "APPOSITIVE": _appositive,
    "ExD": _vocative,
}
