"""Why a sentence is left out."""

from enum import StrEnum


class Reason(StrEnum):
    MALFORMED = "incomplete or malformed annotation"
    LENGTH = "too short or too long"
    ELLIPSIS = "ellipsis"
    TEXT = "brackets, quotation marks, numerals or irregular text"
    FUSED = "crasis or a fused word"
    LEMMA = "doubtful lemma"
    MAIN_VERB = "no finite main verb"
    COORDINATION = "nested or irregular coordination"
    APPOSITION = "loose or doubtful apposition"
    SPEECH = "direct speech or a parenthesis"
    CLAUSE = "comparison, or another clause outside the scheme"
    RELATIVE = "relative without a plain antecedent"
    INFINITIVE = "infinitive of uncertain use"
    PARTICIPLE = "participle of uncertain use"
    VOICE = "middle or passive undecidable"
    PREDICATIVE = "predicate accusative or predicative adjective"
    CASE = "case or agreement of uncertain use"
    ARTICLE = "article without its noun"
    PARTICLE = "particle or adverb of uncertain use"
    DUPLICATE = "duplicate of an earlier sentence"


class Rejected(Exception):
    """Takes the Reason."""


def require(condition: object, reason: Reason) -> None:
    if not condition:
        raise Rejected(reason)
