"""Whether a verb is linking, passive, active or intransitive."""

import re

from ..spelling import letters
from . import lexicon
from .rejection import Doubt, sure
from .verb_rules import opening_word
from .word import Word

_AORIST_PASSIVE = re.compile("θ(η[νσ]?|ημεν|ητε|ησαν|ηναι|εισ|εντ.*|εισ[αη].*)$")
_AORIST_MIDDLE = re.compile("(μην|το|μεθα|σθε|σθαι|[αο]μεν.+)$")


def semantic_type(anchor: Word, governs: set[str], unsettled: set[Word]) -> str:
    """`governs` has the labels that point to the anchor, and `unsettled` the words with an open relation."""
    below = [*anchor.children, *anchor.shares]
    doubts = [word for word in below if word in unsettled or not word.is_token or word in anchor.shares]
    doubts += [word for word in below if opening_word(word) in unsettled]  # ἃ ἔχει, with no antecedent
    has_object = bool(governs & {"direct object", "indirect statement"}) or _has_unlabelled_object(anchor, unsettled)
    if "predicate" in governs and anchor.dependents("OCOMP"):
        return "transitive active"
    if "predicate" in governs:
        sure(not has_object)
        return "linking verb"
    sure(not any(_may_be_predicate(word, anchor) for word in below))
    sure(has_object or not any(map(_may_be_object, doubts)))
    sure(anchor.voice == "a" or not any(word.lemma == "ὑπό" for word in doubts))
    if _is_passive(anchor.main_verb, "agent" in governs, has_object):
        sure(not has_object)
        return "transitive passive"
    return "transitive active" if has_object else "intransitive"


def _has_unlabelled_object(verb: Word, unsettled: set[Word]) -> bool:
    """A ὅτι or ὡς statement, an indirect question, or the interrogative that opens this verb's own clause."""
    for word in verb.children:
        opener = word if word.role == "AuxC" else opening_word(word)
        roles = {child.role for child in word.children if child.is_verb} if opener is word else {word.role}
        if word.role == "AuxC" and word.lemma in ("ὅτι", "ὡς", "εἰ", "ὅπως") and "ADV" in roles:
            sure(verb.lemma not in lexicon.REPORTING or word.position < verb.position)
        if opener and opener not in unsettled and "OBJ" in roles:
            sure(opener.lemma in ("ὅτι", "ὡς") or verb.lemma in lexicon.ASKING)
            return True
    opener = opening_word(verb)
    return any(word is opener and word.case == "accusative" for word in verb.dependents("OBJ"))


def _may_be_predicate(word: Word, verb: Word) -> bool:
    if word.role in ("AuxP", "AuxC"):
        return bool(word.dependents("PNOM", "OCOMP"))
    if word.role == "PNOM":
        return word.kind != "participle" or verb.lemma not in lexicon.COMPLETED_BY_PARTICIPLE
    return word.role == "OCOMP" or (word.role in ("ATV", "AtvV", "APOS") and verb.lemma in lexicon.COPULAS)


def _may_be_object(word: Word) -> bool:
    if word.role == "AuxC":
        return any(child.role not in ("ADV", "AuxY", "AuxZ") for child in word.children)
    if word.lemma in lexicon.RELATIVE_WORDS and word.role == "OBJ":  # it may be attracted out of the accusative
        return True
    if word.role == "AuxP" or (word.is_nominal and word.case in ("genitive", "dative")):
        return False
    if word.role == "SBJ":  # of a passive verb, a clause may count as reported
        return word.is_verb or word.case == "accusative"
    return word.case == "accusative" or word.role not in ("ADV", "AuxY", "AuxZ", "ATV", "AtvV", "ExD")


def _is_passive(verb: Word, has_agent: bool, has_object: bool) -> bool:
    sure(verb.voice in ("a", "m", "p", "e") and verb.lemma != "ἁλίσκομαι")
    has_own_passive_form = verb.tense in ("a", "f")
    if verb.tense == "a" and verb.voice != "a":  # the ending must bear the tag out
        contrary = _AORIST_MIDDLE if verb.voice == "p" else _AORIST_PASSIVE
        sure(not contrary.search(letters(verb.form)))
    is_deponent = verb.lemma.endswith("μαι") or verb.lemma in lexicon.DEPONENTS | {"εἰμί", "οἶδα", "ἔξεστι"}
    if verb.voice == "a" or (has_own_passive_form and verb.voice != "p"):
        sure(not has_agent)  # ἀποθνῄσκω ὑπό: active in form, passive in sense
        return False
    if has_agent:
        sure(not is_deponent)
        return True
    if has_own_passive_form:
        sure(verb.lemma not in lexicon.PASSIVE_OR_INTRANSITIVE | lexicon.PASSIVE_DEPONENTS)
        return not is_deponent
    if has_object:
        sure(verb.lemma not in lexicon.DOUBLE_ACCUSATIVE | lexicon.USUALLY_PASSIVE)
        return False
    if verb.lemma in lexicon.USUALLY_PASSIVE:
        return True
    may_be_passive = verb.lemma in lexicon.PASSIVE_OR_INTRANSITIVE | lexicon.PASSIVE_DEPONENTS
    if verb.lemma in lexicon.USUALLY_MIDDLE or (is_deponent and not may_be_passive):
        return False
    raise Doubt
