"""Whether a verb is linking, passive, active or intransitive."""

import re

from grammatike.spelling import letters

from . import lexicon
from .rejection import Reason, Rejected, require
from .word import Word

_AORIST_PASSIVE = re.compile("θ(η[νσ]?|ημεν|ητε|ησαν|ηναι|εισ|εντ.*|εισ[αη].*)$")
_AORIST_MIDDLE = re.compile("(μην|το|μεθα|σθε|σθαι|[αο]μεν.+)$")


def semantic_type(anchor: Word, governs: set[str]) -> str:
    """`governs` has the labels that point to the anchor, and "direct object" for a clause that counts as one."""
    has_object = bool(governs & {"direct object", "indirect statement"})
    if "predicate" in governs:
        require(not has_object, Reason.PREDICATIVE)
        return "linking verb"
    if _is_passive(anchor.main_verb, "agent" in governs, has_object):
        require(not has_object, Reason.VOICE)
        return "transitive passive"
    return "transitive active" if has_object else "intransitive"


def _is_passive(verb: Word, has_agent: bool, has_object: bool) -> bool:
    require(verb.voice in ("a", "m", "p", "e") and verb.lemma != "ἁλίσκομαι", Reason.VOICE)
    has_own_passive_form = verb.tense in ("a", "f")
    if verb.tense == "a" and verb.voice != "a":  # the ending must bear the tag out
        contrary = _AORIST_MIDDLE if verb.voice == "p" else _AORIST_PASSIVE
        require(not contrary.search(letters(verb.form)), Reason.VOICE)
    is_deponent = verb.lemma.endswith("μαι") or verb.lemma in lexicon.DEPONENTS | {"εἰμί", "οἶδα", "ἔξεστι"}
    if verb.voice == "a" or (has_own_passive_form and verb.voice != "p"):
        require(not has_agent, Reason.VOICE)  # ἀποθνῄσκω ὑπό: active in form, passive in sense
        return False
    if has_agent:
        require(not is_deponent, Reason.VOICE)
        return True
    if has_own_passive_form:
        require(verb.lemma not in lexicon.PASSIVE_OR_INTRANSITIVE | lexicon.PASSIVE_DEPONENTS, Reason.VOICE)
        return not is_deponent
    if has_object:
        require(verb.lemma not in lexicon.DOUBLE_ACCUSATIVE | lexicon.USUALLY_PASSIVE, Reason.VOICE)
        return False
    if verb.lemma in lexicon.USUALLY_PASSIVE:
        return True
    may_be_passive = verb.lemma in lexicon.PASSIVE_OR_INTRANSITIVE | lexicon.PASSIVE_DEPONENTS
    if verb.lemma in lexicon.USUALLY_MIDDLE or (is_deponent and not may_be_passive):
        return False
    raise Rejected(Reason.VOICE)
