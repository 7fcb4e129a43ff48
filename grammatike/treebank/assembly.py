"""One sentence through the rules, to a gold example."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from grammatike.data.gold_file import gold_example
from grammatike.scheme import ROOT, TokenAnalysis, VerbalExpression
from grammatike.tokenizer import tokenize
from grammatike.validation import validate, verbal_unit_ids

from . import lexicon, nominal_rules, particle_rules, verb_rules
from .lemmas import accepted_lemmas
from .rejection import Reason, require
from .reshaping import reshape
from .semantic_types import semantic_type
from .tree import passage_of, read_tree
from .word import Link, Word
from .xml_files import Node

_RULE_OF_VERB = {"finite": verb_rules.finite, "infinitive": verb_rules.infinitive, "participle": verb_rules.participle}
_RULE_OF_WORD: dict[str, Callable[[Word], Link | None]] = {
    "noun": nominal_rules.nominal,
    "pronoun": nominal_rules.nominal,
    "adjective": nominal_rules.nominal,
    "article": nominal_rules.article,
    "preposition": nominal_rules.preposition,
    "adverb": particle_rules.particle,
    "interjection": particle_rules.particle,
    "punctuation": lambda _: None,
}
# Rarest first: a sentence is filed under the first that it has.
_CONSTRUCTIONS = (
    "indirect question", "apposition", "depth-2 nesting", "relative pronoun", "genitive absolute", "indirect statement",
    "attributive participle", "complementary infinitive", "subordinating conjunction", "plain independent clause",
)  # fmt: skip
_ONE_TO_A_VERB = ("subject", "direct object", "predicate", "complementary infinitive", "indirect statement")


@dataclass
class _Parse:
    links: dict[Word, list[Link]] = field(default_factory=dict)
    syntactic_types: dict[Word, str] = field(default_factory=dict)


@dataclass
class _Tables:
    verbalunits: list[VerbalExpression]
    tokengraph: list[TokenAnalysis]


def build_example(slug: str, nodes: list[Node]) -> Any:
    """Raises Rejected unless every word falls under a rule."""
    sentence = read_tree(nodes)
    passage = passage_of(sentence)
    require([token.text for token in tokenize(passage)] == [word.form for word in sentence], Reason.FUSED)
    reshape(sentence)
    parse = _parse(sentence)
    units = [
        VerbalExpression(id=_id(verb), syntactic_type=kind, semantic_type=semantic_type(verb, _governed(verb, parse)))
        for verb, kind in parse.syntactic_types.items()
    ]
    passives = {unit.id for unit in units if unit.semantic_type == "transitive passive"}
    rows = [_row(word, parse, _id(word) in passives) for word in sentence]
    unit_ids = verbal_unit_ids(_Tables(units, rows))
    rows = [row.model_copy(update={"verbalunitid": unit_ids[row.id]}) for row in rows]
    example = gold_example(slug, _construction(parse), passage, units, rows)
    require(not validate(example.tokens, example), Reason.MALFORMED)
    return example


def _parse(sentence: list[Word]) -> _Parse:
    roots = [word for word in sentence if not word.head and (word.children or word.is_verb)]
    require(roots and all(root.kind == "finite" and root.role == "PRED" for root in roots), Reason.MAIN_VERB)
    require(roots == (roots[0].conjuncts or roots[:1]), Reason.SPEECH)
    parse = _Parse()
    for verb in sentence:
        if verb.is_verb:
            link, syntactic_type = _RULE_OF_VERB[verb.kind](verb)
            parse.links[verb] = [link] if link else []
            if syntactic_type:
                parse.syntactic_types[verb] = syntactic_type
            if opener := verb_rules.opening_word(verb):
                rule = verb_rules.relative_pronoun if verb.role == "ATR" else verb_rules.interrogative
                parse.links[opener] = rule(opener, verb)
    for word in sentence:
        if word not in parse.links:
            parse.links[word] = word.joins or [link for link in [_link(word)] if link]
    _require_consistent(parse)
    return parse


def _require_consistent(parse: _Parse) -> None:
    """Joined words take the same relation, and a verb has no two subjects or objects that are not joined."""
    for word, links in parse.links.items():
        if word.is_later_conjunct:
            labels = [link.label for link in parse.links[word.conjuncts[0]]]
            require([link.label for link in links] == labels, Reason.COORDINATION)
    firsts = [link for word, links in parse.links.items() if not word.is_later_conjunct for link in links]
    single = [link for link in firsts if link.label in _ONE_TO_A_VERB]
    require(len(single) == len(set(single)), Reason.CASE)


def _link(word: Word) -> Link | None:
    if word.role == "AuxC":
        return verb_rules.conjunction(word)
    require(word.lemma not in lexicon.RELATIVE_WORDS, Reason.RELATIVE)
    return _RULE_OF_WORD[word.kind](word)


def _governed(verb: Word, parse: _Parse) -> set[str]:
    labels = {link.label for links in parse.links.values() for link in links if link.target is verb}
    clauses = [*verb.children, *(clause for conjunction in verb.dependents("AuxC") for clause in conjunction.children)]
    has_object_clause = any(clause.kind == "finite" and clause.role == "OBJ" for clause in clauses)
    # An interrogative that opens the clause has no relation to show that it is the object.
    has_accusative = any(word.is_nominal and word.case == "accusative" for word in verb.dependents("OBJ"))
    return labels | {"direct object"} if has_object_clause or has_accusative else labels


def _row(word: Word, parse: _Parse, is_passive: bool) -> TokenAnalysis:
    if word.kind == "punctuation":
        return TokenAnalysis(id=_id(word), token=word.form, tokentype="punctuation")
    cells: dict[str, str] = {}
    for slot, link in enumerate(parse.links[word], start=1):
        cells |= {f"relatedtoken{slot}": _id(link.target), f"relationship{slot}": link.label}
    if word.is_verb and not cells:  # a supplementary participle, whose verb no relation names
        require(word.head in parse.syntactic_types, Reason.PARTICIPLE)
        cells["verbalunitid"] = _id(word.head)
    lemma = "/".join(accepted_lemmas(word, is_passive))
    return TokenAnalysis(id=_id(word), token=word.form, tokentype="lexical", lemma=lemma, **cells)


def _id(word: Word | None) -> str:
    return f"t{word.position}" if word else ROOT


def _construction(parse: _Parse) -> str:
    found = {"plain independent clause"} | {link.label for links in parse.links.values() for link in links}
    clauses = {verb for verb, kind in parse.syntactic_types.items() if kind in ("dependent", "indirect statement")}
    if "attributive" in parse.syntactic_types.values():
        found.add("attributive participle")
    if any(clauses.intersection(verb.ancestors()) for verb in clauses):
        found.add("depth-2 nesting")
    object_clauses = [verb for verb in clauses if verb.kind == "finite" and verb.role == "OBJ"]
    if any(verb.governor.lemma not in ("ὅτι", "ὡς") for verb in object_clauses):
        found.add("indirect question")
    return next(construction for construction in _CONSTRUCTIONS if construction in found)
