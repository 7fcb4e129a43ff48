"""A word of a tree, and what the rules ask about it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from . import lexicon

PARTS_OF_SPEECH = {
    "n": "noun", "a": "adjective", "m": "adjective", "p": "pronoun", "l": "article", "r": "preposition",
    "d": "adverb", "g": "adverb", "c": "adverb", "i": "interjection", "e": "interjection", "u": "punctuation",
}  # fmt: skip
MOODS = dict.fromkeys("isom", "finite") | {"n": "infinitive", "p": "participle"}
CASES = {"n": "nominative", "g": "genitive", "d": "dative", "a": "accusative", "v": "vocative"}


@dataclass(eq=False, repr=False)
class Word:
    form: str
    lemma: str
    kind: str  # a value of PARTS_OF_SPEECH or MOODS
    role: str  # the treebank's label, without _CO and _AP
    suffixes: list[str]
    person: str  # this and the next four are letters of the postag, or empty
    number: str
    tense: str
    voice: str
    gender: str
    case: str  # a value of CASES, or empty
    position: int = 0
    sentence: list["Word"] = field(default_factory=list)
    head: "Word | None" = None
    children: list["Word"] = field(default_factory=list)
    conjuncts: list["Word"] = field(default_factory=list)  # all that are joined with it, itself included
    joins: list["Link"] = field(default_factory=list)  # of a connecting word
    shared: bool = False  # depends on every conjunct, and hangs on the first

    def hang_on(self, head: "Word | None") -> None:
        if self.head:
            self.head.children.remove(self)
        self.head = head
        if head:
            head.children.append(self)
            head.children.sort(key=lambda child: child.position)

    @property
    def governor(self) -> "Word":
        """The head, or a blank word that satisfies no rule."""
        return self.head or NOTHING

    @property
    def main_verb(self) -> "Word":
        """The participle, if this is the εἰμί of a compound perfect."""
        return next(iter(self.dependents("AuxV")), self)

    @property
    def is_verb(self) -> bool:
        return self.kind in MOODS.values()

    @property
    def is_nominal(self) -> bool:
        return self.kind in ("noun", "adjective", "pronoun") or (self.is_verb and bool(self.articles))

    @property
    def is_name(self) -> bool:
        return self.lemma[:1].isupper()

    @property
    def is_later_conjunct(self) -> bool:
        return self in self.conjuncts[1:]

    @property
    def articles(self) -> list["Word"]:
        return [child for child in self.children if child.kind == "article" and child.role == "ATR"]

    @property
    def before(self) -> "Word":
        """The word before, passing over postpositives."""
        return _first_content_word(self.sentence[: self.position][::-1])

    @property
    def after(self) -> "Word":
        """The word after, passing over postpositives."""
        return _first_content_word(self.sentence[self.position + 1 :])

    @property
    def follows_first_word(self) -> bool:
        """Where a postpositive stands, which may also be after a preposition or article and one word more."""
        earlier = [word for word in self.sentence[: self.position] if word.is_content]
        light = [
            word for word in earlier if word.kind in ("preposition", "article") or word.lemma in lexicon.PROCLITICS
        ]
        return (
            bool(earlier)
            and len(earlier) <= len(light) + 1
            and "," not in (word.form for word in self.sentence[: self.position])
        )

    @property
    def phrase(self) -> list["Word"]:
        """This word and all below it, in order, without postpositives."""
        below = [word for word in self.sentence if word is self or self in word.ancestors()]
        return [word for word in below if word is self or word.is_content]

    @property
    def is_content(self) -> bool:
        return self.kind != "punctuation" and self.lemma not in lexicon.POSTPOSITIVES

    def ancestors(self) -> Iterator["Word"]:
        word = self.head
        while word:
            yield word
            word = word.head

    def dependents(self, *roles: str) -> list["Word"]:
        return [child for child in self.children if child.role in roles]

    def agrees_with(self, other: "Word") -> bool:
        """In case, number and gender, so far as both show them."""
        return self.case == other.case and self.matches(other)

    def matches(self, other: "Word") -> bool:
        """In number and gender. The tags give personal pronouns a gender at random."""
        genderless = not (self.gender and other.gender) or {self.lemma, other.lemma} & lexicon.PERSONS.keys()
        same_number = self.number == other.number or not (self.number and other.number)
        return same_number and bool(genderless or self.gender == other.gender)


class Link(NamedTuple):
    label: str
    target: Word | None  # None is the root


NOTHING = Word("", "", "", "", [], "", "", "", "", "", "")


def _first_content_word(words: list[Word]) -> Word:
    return next((word for word in words if word.is_content), NOTHING)
