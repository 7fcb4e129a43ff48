"""The rows and vocabularies of the analysis scheme (docs/syntax_model.md)."""

import sys
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator
from pydantic.dataclasses import dataclass

ROOT = "root"
OPEN = "?"  # a gold cell that is not settled, and so neither earns nor costs
IMPLIED_TYPES = ("implied eimi", "implied repetition")
TOKEN_TYPES = ("lexical", "punctuation", "enclitic", "numeral", *IMPLIED_TYPES)
SEMANTIC_TYPES = ("linking verb", "transitive passive", "transitive active", "intransitive")
SYNTACTIC_TYPES = (
    "independent", "dependent", "direct quote", "aside", "indirect statement", "attributive", "circumstantial",
)  # fmt: skip
RELATIONS = (
    "unit verb", "subordinating conjunction", "relative pronoun", "indirect statement", "direct quote", "aside",
    "attributive participle", "circumstantial participle", "genitive absolute", "auxiliary",
    "complementary infinitive", "subject", "direct object", "predicate", "genitive", "dative", "accusative",
    "vocative", "exclamation", "apposition", "article", "attributive", "demonstrative", "adverbial", "agent",
    "object of preposition", "modal particle", "sentence connector", "connecting word",
)  # fmt: skip
# Among the particles that the instructions do not name, which are all adverbial to their clause's verb.
ADVERBIAL_PARTICLES = frozenset({"ἄρα", "ἆρα", "ἦ", "μήν", "δήπου", "δήπουθεν", "δῆτα", "που", "εἴθε"})

# A corpus has a hundred thousand rows, so they have slots and share their strings.
Text = Annotated[str, AfterValidator(sys.intern)]
TokenId = Annotated[str, AfterValidator(lambda text: sys.intern(text.lower()))]
# Labels are free text, not Literals: an unknown one must cost its cell, not the sentence.
Label = Annotated[str, AfterValidator(lambda text: sys.intern(" ".join(text.lower().replace("_", " ").split())))]


@dataclass(frozen=True, slots=True)
class Row:
    """A row of a table. Its fields, in order, are the table's columns."""

    id: TokenId

    @classmethod
    def columns(cls) -> tuple[str, ...]:
        return cls.__match_args__

    @property
    def cells(self) -> dict[str, Any]:
        return {column: getattr(self, column) for column in self.__match_args__}


@dataclass(frozen=True, slots=True)
class Token(Row):
    text: Text = "-"  # a hyphen is also how a table writes an empty cell


@dataclass(frozen=True, slots=True)
class VerbalExpression(Row):
    syntactic_type: Label | None = None
    semantic_type: Label | None = None

    @property
    def is_open(self) -> bool:
        """Whether the word anchors anything at all is then open too."""
        return self.syntactic_type == OPEN and self.semantic_type in (OPEN, None)


class Relation(NamedTuple):
    label: str | None
    target: str | None


@dataclass(frozen=True, slots=True)
class TokenAnalysis(Row):
    token: Text | None = None
    tokentype: Label | None = None
    lemma: Text | None = None
    verbalunitid: TokenId | None = None
    relatedtoken1: TokenId | None = None
    relationship1: Label | None = None
    relatedtoken2: TokenId | None = None
    relationship2: Label | None = None

    @property
    def relations(self) -> list[Relation]:
        found = []
        if self.relationship1 or self.relatedtoken1:
            found.append(Relation(self.relationship1, self.relatedtoken1))
        if self.relationship2 or self.relatedtoken2:
            found.append(Relation(self.relationship2, self.relatedtoken2))
        return found

    @property
    def has_open_relations(self) -> bool:
        return self.relationship1 == OPEN or (self.relatedtoken1 == OPEN and not self.relationship1)

    @property
    def is_open_ellipsis(self) -> bool:
        """A place where an answer may have an implied row, or not."""
        return self.tokentype == OPEN and "_implied" in self.id

    @property
    def lemmas(self) -> list[str]:
        """The accepted variants, which a gold lemma separates with slashes."""
        return [variant.strip() for variant in self.lemma.split("/")] if self.lemma else []

    @property
    def name(self) -> str:
        """How messages refer to this row."""
        return f"{(self.token or self.tokentype or 'row')[:40]} ({self.id[:20]})"


class Analysis(NamedTuple):
    """Of one sentence. A gold example or a prediction, which has the same two tables, serves as well."""

    verbalunits: Sequence[VerbalExpression]
    tokengraph: Sequence[TokenAnalysis]
    plan: str = ""


def has_open_cells(analysis: Analysis) -> bool:
    rows: list[Row] = [*analysis.verbalunits, *analysis.tokengraph]
    return any(cell == OPEN for row in rows for column, cell in row.cells.items() if column != "token")


def settled_words(analysis: Analysis) -> tuple[int, int]:
    """How many words have their relations scored, and how many words there are."""
    words = [row for row in analysis.tokengraph if row.token and row.tokentype != "punctuation"]
    return sum(not row.has_open_relations for row in words), len(words)
