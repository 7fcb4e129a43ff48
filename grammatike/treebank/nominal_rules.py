"""The relation of a noun, pronoun, adjective, article or preposition."""

from collections.abc import Callable

from . import lexicon
from .rejection import Reason, Rejected, require
from .word import Link, Word


def nominal(word: Word) -> Link:
    if word.governor.role == "AuxP":
        return _object_of_preposition(word)
    require(word.role not in ("OCOMP", "ATV", "AtvV"), Reason.PREDICATIVE)
    require(word.role in _RULE_OF_ROLE and word.head, Reason.CASE)
    return _RULE_OF_ROLE[word.role](word, word.governor)


def _object_of_preposition(word: Word) -> Link:
    preposition = word.governor
    require(preposition.lemma in lexicon.PREPOSITIONS.get(word.case, ()), Reason.CASE)
    require(preposition.position < word.position or preposition.lemma == "ἕνεκα", Reason.CASE)
    return Link("object of preposition", preposition)


def _subject(word: Word, verb: Word) -> Link:
    require(word.lemma not in lexicon.PREDICATIVE_ADJECTIVES, Reason.PREDICATIVE)
    if verb.kind == "finite":
        require(word.case == "nominative" and _agrees_with_verb(word, verb), Reason.CASE)
    elif verb.kind == "participle":
        require(word.case == verb.case and (word.conjuncts or word.matches(verb)), Reason.CASE)
        if is_absolute(verb):
            return Link("genitive absolute", verb.governor)
        require(verb.role == "OBJ" and not verb.articles, Reason.PARTICIPLE)
    else:
        require(verb.kind == "infinitive" and word.case == "accusative", Reason.CASE)
        if verb.governor.lemma in lexicon.ORDERING and not verb.articles:
            require(not verb.is_later_conjunct, Reason.INFINITIVE)
            return Link("direct object", verb.governor)
        has_own_subject = verb.governor.lemma in lexicon.SAYING | lexicon.OBLIGATION | {"εἰμί"}
        require(has_own_subject or verb.articles, Reason.INFINITIVE)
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
    require(verb.is_verb and verb.lemma in lexicon.COPULAS, Reason.PREDICATIVE)
    # Of the two, the one with the article is normally the subject.
    require(not word.articles or all(other.articles or other.is_name for other in verb.dependents("SBJ")), Reason.CASE)
    cases = {"finite": ["nominative"], "infinitive": ["nominative", "accusative"], "participle": [verb.case]}
    require(word.case in cases[verb.kind], Reason.CASE)
    return Link("predicate", verb)


def _object(word: Word, head: Word) -> Link:
    if word.case != "accusative":
        return _oblique(word, head)
    require(head.is_verb and head.main_verb.lemma not in lexicon.NO_DIRECT_OBJECT, Reason.CASE)
    if any(child.kind == "infinitive" and not child.articles for child in head.dependents("OBJ", "SBJ")):
        require(head.lemma in lexicon.ORDERING, Reason.INFINITIVE)
    return Link("direct object", head)


def _adjunct(word: Word, head: Word) -> Link:
    if word.case != "accusative":
        is_adverb = word.kind != "noun" and word.gender != "m" and word.number == "s" and not word.articles
        require(not is_adverb or word.lemma in lexicon.NEVER_ADJECTIVES, Reason.PARTICLE)
        return _oblique(word, head)
    require(head.is_verb and word.lemma in lexicon.MEASURES, Reason.CASE)
    return Link("accusative", head)


def _oblique(word: Word, head: Word) -> Link:
    require(word.case in ("genitive", "dative") and (head.is_verb or head.is_nominal), Reason.CASE)
    # A dative beside a noun can nearly always be taken with the verb as well.
    require(word.case == "genitive" or head.kind != "noun", Reason.CASE)
    return Link(word.case, head)


def _vocative(word: Word, verb: Word) -> Link:
    is_addressed = word.case == "vocative" or any(child.lemma == "ὦ" for child in word.children)
    require(is_addressed and verb.kind == "finite", Reason.SPEECH)
    return Link("vocative", verb)


def _modifier(word: Word, noun: Word) -> Link:
    require(noun.is_nominal, Reason.CASE)
    if word.kind == "adjective" and not word.case:  # an indeclinable number
        require(noun.kind == "noun", Reason.CASE)
        return Link("attributive", noun)
    if word.case != noun.case:
        require(not noun.is_verb, Reason.CASE)
        return _oblique(word, noun)
    if word.kind == "noun":
        return _noun_in_same_case(word, noun)
    if word.lemma in lexicon.NEVER_ADJECTIVES or not word.matches(noun):
        require(word.case == "genitive" and (word.kind == "pronoun" or word.articles), Reason.CASE)
        return Link("genitive", noun)
    return _adjective(word, noun)


def _noun_in_same_case(word: Word, noun: Word) -> Link:
    if word.case != "genitive":
        return _appositive(word, noun)
    may_be_appositive = word.number == noun.number and (word.is_name or noun.is_name or noun.kind != "noun")
    require(not may_be_appositive, Reason.APPOSITION)
    return Link("genitive", noun)


def _appositive(word: Word, noun: Word) -> Link:
    require(noun.position < word.position and noun.kind in ("noun", "pronoun"), Reason.APPOSITION)
    require(word.number == noun.number or word.conjuncts, Reason.APPOSITION)
    require(not _may_name_a_people(word, noun), Reason.APPOSITION)
    first = (word.conjuncts or [word])[0].phrase[0]
    require(noun in (first.before, *first.before.ancestors()), Reason.APPOSITION)
    return Link("apposition", noun)


def _may_name_a_people(word: Word, noun: Word) -> bool:
    """In ἄνδρες Ἀθηναῖοι the second word is as much an adjective as a noun in apposition."""
    return word.is_name and (noun.is_name or noun.lemma == "ἀνήρ")


def _adjective(word: Word, noun: Word) -> Link:
    # τοῦ πατρὸς αὐτοῦ may be "of his father" or "of the father himself".
    require(not (word.lemma == "αὐτός" and word.case == "genitive" and word.position > noun.position), Reason.CASE)
    require(not _may_name_a_people(word, noun), Reason.APPOSITION)
    if noun.kind != "noun" and not noun.articles:  # neither word is plainly the noun
        is_pronoun = noun.lemma in lexicon.DEMONSTRATIVES | lexicon.NEVER_ADJECTIVES
        on_pronoun = is_pronoun and word.lemma in lexicon.QUANTIFIERS
        on_adjective = word.lemma in lexicon.DETERMINERS and noun.lemma not in lexicon.DETERMINERS
        require(on_pronoun or word.lemma == "τις" or (on_adjective and noun.kind == "adjective"), Reason.CASE)
    if word.lemma in lexicon.DEMONSTRATIVES:
        return Link("demonstrative", noun)
    if not in_attributive_position(word):
        require(word.lemma not in lexicon.PREDICATIVE_ADJECTIVES, Reason.PREDICATIVE)
        is_definite = noun.articles or noun.is_name
        require(not is_definite or word.lemma in lexicon.QUANTIFIERS | {"τις"}, Reason.PREDICATIVE)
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
    if article.position < noun.position:
        return None
    candidates = [word for word in (article.after, *article.after.ancestors()) if word.head is noun]
    return next((word for word in candidates if word.role == "ATR" and word.kind != "article"), None)


def article(word: Word) -> Link:
    noun = word.governor
    if word.role != "ATR":  # ὁ δέ, "and he"
        is_pronoun = word.role == "SBJ" and word.sentence[word.position + 1].lemma in ("δέ", "μέν")
        require(is_pronoun and all(child.is_verb or not child.is_content for child in word.children), Reason.ARTICLE)
        return nominal(word)
    require(noun.is_nominal and not word.children, Reason.ARTICLE)
    require(word.agrees_with(noun) or not noun.case, Reason.CASE)
    if word.position < noun.position:
        require(word is noun.articles[0], Reason.ARTICLE)
        enclosed = [other for other in word.sentence[word.position : noun.position] if other.is_content]
        require(all(other.joins or noun in other.ancestors() for other in enclosed), Reason.ARTICLE)
        return Link("article", noun)
    modifier = _introduced_by(word)
    if not modifier:
        raise Rejected(Reason.ARTICLE)
    # In Περικλῆς ὁ Ξανθίππου the article belongs to an omitted "son".
    agrees = modifier.agrees_with(word)
    require(agrees or (not noun.is_name and word is not noun.articles[0]), Reason.ARTICLE)
    return Link("article", modifier)


def preposition(word: Word) -> Link:
    head = word.governor
    objects = [child for child in word.children if child.role not in ("AuxY", "AuxZ")]
    require(word.role == "AuxP" and objects and objects == (objects[0].conjuncts or objects[:1]), Reason.CASE)
    require(objects[0].is_nominal, Reason.ARTICLE if objects[0].kind == "article" else Reason.CASE)
    require(objects[0].role in ("ADV", "OBJ", "ATR", "PNOM"), Reason.CASE)
    if head.is_verb:
        return Link("agent" if word.lemma == "ὑπό" and objects[0].case == "genitive" else "adverbial", head)
    require(head.kind == "noun" and objects[0].role == "ATR", Reason.CASE)
    require(in_attributive_position(word) or (word.before is head and not head.articles), Reason.CASE)
    return Link("attributive", head)


_RULE_OF_ROLE: dict[str, Callable[[Word, Word], Link]] = {
    "SBJ": _subject,
    "PNOM": _predicate,
    "OBJ": _object,
    "ADV": _adjunct,
    "ATR": _modifier,
    "APPOSITIVE": _appositive,
    "ExD": _vocative,
}
