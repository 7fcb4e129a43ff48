"""A word of a tree, and what the rules ask about it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..scheme import OPEN
from . import lexicon

PARTS_OF_SPEECH = {
    "n": "noun", "a": "adjective", "m": "adjective", "p": "pronoun", "l": "article", "r": "preposition",
    "d": "adverb", "g": "adverb", "c": "adverb", "b": "adverb", "i": "interjection", "e": "interjection",
}  # fmt: skip
MOODS = dict.fromkeys("isom", "finite") | {"n": "infinitive", "p": "participle"}
CASES = {"n": "nominative", "g": "genitive", "d": "dative", "a": "accusative", "v": "vocative"}


@dataclass(eq=False, repr=False)
class Word:
    form: str
    lemma: str
    kind: str  # a value of PARTS_OF_SPEECH or MOODS, or punctuation, enclitic, ellipsis or unknown
    role: str  # the treebank's label, without _CO and _AP
    suffixes: list[str]
    person: str = ""  # this and the next four are letters of the postag, or empty
    number: str = ""
    tense: str = ""
    voice: str = ""
    gender: str = ""
    case: str = ""  # a value of CASES, or empty
    doubtful: bool = False  # its relation is open, whatever the rules say
    may_be_verb: bool = False  # of an ellipsis or an untagged word
    is_second_compared: bool = False  # after ἤ or ὡς
    is_token: bool = False
    in_parenthesis: bool = False
    position: int = 0
    sentence: list[Word] = field(default_factory=list)
    head: Word | None = None
    children: list[Word] = field(default_factory=list)
    conjuncts: list[Word] = field(default_factory=list)  # all that are joined with it, itself included
    joins: list[Link] = field(default_factory=list)  # of a connecting word
    shares: list[Word] = field(default_factory=list)  # depend on it too, but hang on an earlier conjunct

    def hang_on(self, head: Word | None) -> None:
        if self.head:
            self.head.children.remove(self)
        self.head = head
        if head:
            head.children.append(self)
            head.children.sort(key=lambda child: child.position)

    @property
    def governor(self) -> Word:
        """The head, or a blank word that satisfies no rule."""
        return self.head or NOTHING

    @property
    def is_placed(self) -> bool:
        """Whether the tree gives the rules something to go on."""
        head = self.governor
        is_word = head.is_token and head.kind not in ("punctuation", "unknown")
        return not self.doubtful and (not self.head or (is_word and head.role not in ("COORD", "APOS", "CONNECTOR")))

    @property
    def main_verb(self) -> Word:
        """The participle, if this is the εἰμί of a compound perfect."""
        return next(iter(self.dependents("AuxV")), self)

    @property
    def is_verb(self) -> bool:
        return self.kind in MOODS.values()

    @property
    def is_nominal(self) -> bool:
        is_made_a_noun = self.kind in ("infinitive", "participle") and bool(self.articles)
        return self.kind in ("noun", "adjective", "pronoun") or is_made_a_noun

    @property
    def is_name(self) -> bool:
        return self.lemma[:1].isupper()

    @property
    def is_later_conjunct(self) -> bool:
        return bool(self.conjuncts) and self is not self.conjuncts[0]

    @property
    def articles(self) -> list[Word]:
        return [child for child in self.children if child.kind == "article" and child.role == "ATR"]

    @property
    def before(self) -> Word:
        """The word before, passing over postpositives."""
        return _first_content_word(self.sentence[index] for index in range(self.position - 1, -1, -1))

    @property
    def after(self) -> Word:
        """The word after, passing over postpositives."""
        return _first_content_word(self.sentence[index] for index in range(self.position + 1, len(self.sentence)))

    @property
    def next_token(self) -> Word:
        return self.sentence[self.position + 1] if self.position + 1 < len(self.sentence) else NOTHING

    @property
    def follows_first_word(self) -> bool:
        """Where a postpositive stands, which may also be after a preposition or article and one word more."""
        earlier = [word for word in self.sentence[: self.position] if word.is_content]
        light = sum(word.kind in ("preposition", "article") or word.lemma in lexicon.PROCLITICS for word in earlier)
        return 0 < len(earlier) <= light + 1 and all(word.form != "," for word in self.sentence[: self.position])

    @property
    def phrase(self) -> list[Word]:
        """This word and all below it, in order, without postpositives."""
        below = [self]
        for word in below:
            below += word.children
        words = [word for word in below if word is self or (word.is_content and word.is_token)]
        return sorted(words, key=lambda word: word.position)

    @property
    def is_content(self) -> bool:
        return self.kind not in ("punctuation", "enclitic") and self.lemma not in lexicon.POSTPOSITIVES

    def ancestors(self) -> Iterator[Word]:
        word = self.head
        while word:
            yield word
            word = word.head

    def dependents(self, *roles: str) -> list[Word]:
        return [child for child in self.children if child.role in roles and not child.is_second_compared]

    def agrees_with(self, other: Word) -> bool:
        """In case, number and gender, so far as both show them."""
        return self.case == other.case and self.matches(other)

    def matches(self, other: Word) -> bool:
        """In number and gender. The tags give personal pronouns a gender at random."""
        genderless = not (self.gender and other.gender) or {self.lemma, other.lemma} & lexicon.PERSONS.keys()
        same_number = self.number == other.number or not (self.number and other.number)
        return same_number and bool(genderless or self.gender == other.gender)


class Link(NamedTuple):
    label: str
    target: Word | None  # None is the root; one that is no token, such as NOTHING, leaves the head open


NOTHING = Word("", "", "", "", [])
OPEN_LINK = Link(OPEN, NOTHING)


def _first_content_word(words: Iterable[Word]) -> Word:
    return next((word for word in words if word.is_content), NOTHING)
