"""A comparison with no verb. The tree supplies one under ἤ or ὡς, and the scheme does not."""

from .word import NOTHING, Link, Word


def settle_comparison(conjunction: Word) -> None:
    """If one word stands for the missing clause, it moves up to the verb. Any other shape is left, and stays open."""
    if conjunction.role != "AuxC" or conjunction.lemma not in ("ἤ", "ὡς", "ὥσπερ") or len(conjunction.children) != 1:
        return
    ellipsis = conjunction.children[0]
    if ellipsis.kind != "ellipsis" or ellipsis.role != "ADV" or len(ellipsis.children) != 1:
        return
    compared = ellipsis.children[0]
    verb = next((word for word in conjunction.ancestors() if word.is_verb or word.may_be_verb), NOTHING)
    is_plain = compared.is_token and not compared.conjuncts and compared.position > conjunction.position
    if not (is_plain and verb.is_verb and (compared.is_nominal or compared.kind in ("preposition", "adverb"))):
        return
    if compared.role not in ("SBJ", "OBJ", "ADV", "AuxP"):
        return
    first = _first_compared(compared, verb, conjunction)
    compared.hang_on(verb)
    compared.is_second_compared = True
    compared.doubtful |= (
        first is NOTHING and compared.is_nominal and (conjunction.lemma == "ἤ" or compared.role == "SBJ")
    )
    ellipsis.hang_on(None)
    ellipsis.may_be_verb = False
    if conjunction.lemma == "ἤ":
        conjunction.hang_on(None)
        conjunction.role = "CONNECTOR"
        conjunction.joins = [Link("connecting word", first), Link("connecting word", compared)]
    else:
        conjunction.hang_on(compared)
        conjunction.role = "AuxZ"


def _first_compared(second: Word, verb: Word, conjunction: Word) -> Word:
    """The verb's one earlier dependent of the same role and form."""
    alike = [
        word
        for word in verb.dependents(second.role)
        if (word.is_nominal, word.case) == (second.is_nominal, second.case)
        and word.position < conjunction.position
        and word not in conjunction.ancestors()
    ]
    is_certain = len(alike) == 1 and (second.is_nominal or alike[0].lemma == second.lemma)
    return alike[0] if is_certain else NOTHING
