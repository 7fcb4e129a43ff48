"""A sentence of a text, before it is analysed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sentence:
    citation: str  # that of its first word; empty if the text has none
    slug: str  # the citation, made unique
    passage: str
    problem: str = ""  # why it is not fit to be sent to a model, and the remedy
