"""The relation of an adverb, a particle or ὦ."""

from collections.abc import Callable

from ..scheme import ADVERBIAL_PARTICLES
from . import lexicon
from .rejection import sure
from .word import NOTHING, Link, Word


def particle(word: Word) -> Link:
    sure(word.lemma in _RULE_OF_PARTICLE or word.lemma not in lexicon.UNPLACED_PARTICLES | lexicon.CONJUNCTIONS)
    sure(not (word.lemma in _RULE_OF_PARTICLE and word.children))
    return _RULE_OF_PARTICLE.get(word.lemma, adverb)(word)


def adverb(word: Word) -> Link:
    head = word.governor
    sure(word.role in ("ADV", "AuxZ", "OBJ", "PNOM") or word.lemma in lexicon.SENTENCE_ADVERBS)
    sure(word.lemma not in lexicon.COORDINATORS)
    is_beside = head.kind in ("adjective", "adverb") and head in (word.after, word.before)
    sure(head.is_verb or (is_beside and head.lemma not in _RULE_OF_PARTICLE))
    return Link("adverbial", head)


def _sentence_connector(word: Word) -> Link:
    if word.in_parenthesis:
        sure(word.lemma == "γάρ" and word.governor.kind == "finite" and word.governor.in_parenthesis)
        return Link("sentence connector", word.governor)
    opens = word.follows_first_word if word.lemma in lexicon.POSTPOSITIVES else word.position == 0
    if word.lemma in ("γάρ", "οὖν", "τοίνυν"):  # which join nothing within a sentence, however late they stand
        opens |= word.governor.role == "PRED" and not word.governor.head and not word.governor.is_later_conjunct
    later = {other.lemma for other in word.sentence[word.position + 1 :]}
    sure(opens and not later & lexicon.ANSWERS.get(word.lemma, frozenset()))
    above = [word, *word.ancestors()]
    first = next((verb for verb in word.sentence if verb.role == "PRED" and not verb.in_parenthesis), NOTHING)
    # It may hang on an omitted verb, or within a quotation.
    is_certain = first.kind == "finite" and not first.head and not first.doubtful and not first.is_later_conjunct
    is_certain &= all(other in (first, *first.conjuncts) for other in above if other.kind in ("finite", "ellipsis"))
    return Link("sentence connector", first if is_certain else NOTHING)


def _kai(word: Word) -> Link:
    if word.position == 0:
        # In καὶ γάρ and καὶ ... δέ it means "also", unless the δέ answers a μέν.
        pair = next((other.lemma for other in word.sentence if other.lemma in ("μέν", "δέ")), "")
        is_also = word.next_token.lemma == "γάρ" or pair == "δέ"
        sure(word.role == "AuxY" and word.governor.role == "PRED" and not is_also)
        return _sentence_connector(word)
    sure(word.role == "AuxZ")
    return _focus(word)


def _focus(word: Word) -> Link:
    sure(_is_before_head(word))
    return Link("adverbial", word.governor)


def _is_before_head(word: Word) -> bool:
    """καί "also" and οὐδέ are certain only just before the word that they hang on, or before its noun phrase."""
    head, following = word.governor, word.after
    is_noun = head.is_nominal and head.governor.role != "AuxP"
    if following in head.articles or (is_noun and following.head is head and following.role == "ATR"):
        following = head
    return word.position > 0 and following is head and head.role not in ("AuxP", "AuxC", "ATR")


def _negative(word: Word) -> Link:
    head, following = word.governor, word.after
    sure(word.role in ("AuxZ", "ADV"))
    if not head.is_verb:
        is_certain = _is_before_head(word) or (following is head and head.lemma in lexicon.DENIABLE)
    else:  # before another word it may deny that word alone: οὐχ ἱκανῶς, οὐ πολλοί, οὐ λόγῳ ἀλλ’ ἔργῳ
        may_be_denied = following.conjuncts or following.lemma in lexicon.DENIABLE or following.form.endswith("ως")
        is_certain = following is head or (word.position < head.position and not (may_be_denied or following.is_verb))
    return Link("adverbial", head if is_certain else NOTHING)


def _clause_particle(word: Word) -> Link:
    sure(word.role in ("AuxY", "AuxZ", "ADV"))
    is_certain = word.governor.kind == "finite" and not word.governor.is_later_conjunct
    return Link("adverbial", word.governor if is_certain else NOTHING)


def _introducing(word: Word) -> Link:
    """ὡς with a participle, a superlative, a number, or a noun that something is likened to."""
    head = word.governor
    sure(word.role == "AuxZ" and word.position < head.position and head.kind not in ("finite", "infinitive"))
    is_certain = head.kind == "participle" or head is word.after or word.after in head.articles
    return Link("adverbial", head if is_certain and head.governor.role != "AuxP" else NOTHING)


def _modal(word: Word) -> Link:
    sure(word.governor.is_verb)
    return Link("modal particle", word.governor)


def _address(word: Word) -> Link:
    sure(word.governor.role == "ExD" and word.governor.is_nominal)
    return Link("exclamation", word.governor)


_RULE_OF_PARTICLE: dict[str, Callable[[Word], Link]] = {
    **dict.fromkeys(lexicon.SENTENCE_CONNECTORS, _sentence_connector),
    **dict.fromkeys(ADVERBIAL_PARTICLES, _clause_particle),
    **dict.fromkeys(lexicon.INTRODUCING, _introducing),
    "ὥστε": _sentence_connector,
    "καί": _kai,
    "οὐ": _negative,
    "μή": _negative,
    "οὐδέ": _focus,
    "μηδέ": _focus,
    "ἄν": _modal,
    "ὦ": _address,
}
