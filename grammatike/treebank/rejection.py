"""Why a sentence is left out, and the lesser doubt that only leaves a cell open."""

from enum import StrEnum


class Reason(StrEnum):
    MACHINE = "machine-parsed"
    MALFORMED = "incomplete or malformed annotation"
    LENGTH = "too long"
    TEXT = "numerals or irregular text"
    NO_VERB = "no verb"
    UNSETTLED = "under half of its relations settled"
    DUPLICATE = "duplicate of an earlier sentence"


class Rejected(Exception):
    """Takes the Reason."""


class Doubt(Exception):
    """No rule settles the cell."""


def require(condition: object, reason: Reason) -> None:
    if not condition:
        raise Rejected(reason)


def sure(condition: object) -> None:
    if not condition:
        raise Doubt
