"""The relation of an adverb, a particle or ὦ."""

from collections.abc import Callable

from . import lexicon
from .rejection import Reason, require
from .word import Link, Word


def particle(word: Word) -> Link | None:
    require(word.lemma not in lexicon.UNPLACED_PARTICLES | lexicon.CONJUNCTIONS, Reason.PARTICLE)
    if word.lemma in _RULE_OF_PARTICLE:
        require(not word.children, Reason.PARTICLE)
    return _RULE_OF_PARTICLE.get(word.lemma, adverb)(word)


def adverb(word: Word) -> Link:
    head = word.governor
    require(word.role in ("ADV", "AuxZ", "OBJ", "PNOM") and word.lemma not in lexicon.COORDINATORS, Reason.PARTICLE)
    modifies_next = head.kind in ("adjective", "adverb") and word.after is head
    require(head.is_verb or (modifies_next and head.lemma not in _RULE_OF_PARTICLE), Reason.PARTICLE)
    return Link("adverbial", head)


def _unattached(word: Word) -> None:
    require(word.position, Reason.PARTICLE)


def _sentence_connector(word: Word) -> Link:
    opens = word.follows_first_word if word.lemma in lexicon.POSTPOSITIVES else word.position == 0
    later = {other.lemma for other in word.sentence[word.position + 1 :]}
    require(opens and not later & lexicon.ANSWERS.get(word.lemma, frozenset()), Reason.PARTICLE)
    return Link("sentence connector", next(verb for verb in word.sentence if verb.role == "PRED" and not verb.head))


def _kai(word: Word) -> Link:
    if word.position == 0:
        is_also = word.sentence[1].lemma == "γάρ" or any(other.lemma == "δέ" for other in word.sentence[1:3])
        require(word.role == "AuxY" and word.governor.role == "PRED" and not is_also, Reason.PARTICLE)
        return _sentence_connector(word)
    require(word.role == "AuxZ", Reason.PARTICLE)
    return _focus(word)


def _focus(word: Word) -> Link:
    """καί "also" and οὐδέ are certain only just before the word that they hang on, or before its article."""
    head = word.governor
    following = word.after.after if word.after in head.articles else word.after
    require(word.position and following is head and head.role not in ("AuxP", "AuxC", "ATR"), Reason.PARTICLE)
    return Link("adverbial", head)


def _negative(word: Word) -> Link:
    head = word.governor
    require(word.role in ("AuxZ", "ADV"), Reason.PARTICLE)
    if not head.is_verb:
        return _focus(word)
    require(word.position < head.position and (word.after is head or not word.after.is_verb), Reason.PARTICLE)
    # Before another word it may deny that word alone: οὐχ ἱκανῶς, οὐ πολλοί, οὐ λόγῳ ἀλλ’ ἔργῳ.
    may_be_denied = word.after.conjuncts or word.after.lemma in lexicon.DENIABLE or word.after.form.endswith("ως")
    require(word.after is head or not may_be_denied, Reason.PARTICLE)
    return Link("adverbial", head)


def _modal(word: Word) -> Link:
    verb = word.governor
    require(verb.is_verb, Reason.PARTICLE)
    return Link("modal particle", verb)


def _address(word: Word) -> Link:
    require(word.governor.role == "ExD" and word.governor.is_nominal, Reason.PARTICLE)
    return Link("exclamation", word.governor)


_RULE_OF_PARTICLE: dict[str, Callable[[Word], Link | None]] = {
    **dict.fromkeys(lexicon.UNATTACHED, _unattached),
    **dict.fromkeys(lexicon.SENTENCE_CONNECTORS, _sentence_connector),
    "καί": _kai,
    "οὐ": _negative,
    "μή": _negative,
    "οὐδέ": _focus,
    "μηδέ": _focus,
    "ἄν": _modal,
    "ὦ": _address,
}
