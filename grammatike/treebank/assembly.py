"""One sentence through the rules, to a gold example."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from ..data.gold_file import gold_example
from ..scheme import OPEN, ROOT, Analysis, TokenAnalysis, VerbalExpression
from ..validation import validate
from ..verbal_units import verbal_unit_ids
from . import lexicon, nominal_rules, particle_rules, verb_rules
from .lemmas import Evidence, accepted_lemmas
from .rejection import Doubt, Reason, require, sure
from .reshaping import reshape
from .semantic_types import semantic_type
from .tree import passage_of, read_tree
from .word import OPEN_LINK, Link, Word
from .xml_files import Node

_RULE_OF_VERB = {"finite": verb_rules.finite, "infinitive": verb_rules.infinitive, "participle": verb_rules.participle}
_RULE_OF_WORD = dict.fromkeys(("noun", "pronoun", "adjective"), nominal_rules.nominal)
_RULE_OF_WORD |= dict.fromkeys(("adverb", "interjection"), particle_rules.particle)
_RULE_OF_WORD |= {"article": nominal_rules.article, "preposition": nominal_rules.preposition}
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


def build_example(slug: str, nodes: list[Node], evidence: Evidence) -> Any:
    """Each cell that no rule settles is open. Raises Rejected if too little is left."""
    words, sentence = read_tree(nodes)
    reshape(words)
    parse = _parse(sentence)
    ellipses = _ellipses(words)
    require(parse.syntactic_types or ellipses, Reason.NO_VERB)
    settled = [links != [OPEN_LINK] for word, links in parse.links.items() if word.kind != "punctuation"]
    require(settled and 2 * sum(settled) >= len(settled), Reason.UNSETTLED)
    types = _semantic_types(parse)
    units = [VerbalExpression(_id(verb), kind, types[verb]) for verb, kind in parse.syntactic_types.items()]
    units += [VerbalExpression(id=row.id, syntactic_type=OPEN) for rows in ellipses.values() for row in rows]
    rows = []
    for word in sentence:
        lemmas = accepted_lemmas(word, types.get(word) == "transitive passive", evidence)
        rows += [_row(word, parse.links[word], "/".join(lemmas)), *ellipses.get(word.position, [])]
    example = gold_example(slug, _construction(parse), passage_of(sentence), units, _with_units(units, rows))
    require([token.text for token in example.tokens] == [word.form for word in sentence], Reason.TEXT)
    require(not validate(example.tokens, example), Reason.MALFORMED)
    return example


def _parse(sentence: list[Word]) -> _Parse:
    parse = _Parse()
    for verb in sentence:
        if verb.is_verb or verb.may_be_verb:
            use = verb_rules.Use(OPEN_LINK, OPEN)
            with suppress(Doubt):
                sure(verb.is_placed or (verb.kind == "finite" and not verb.doubtful))
                use = _RULE_OF_VERB[verb.kind](verb)
            parse.links[verb] = [use.link] if use.link else []
            if use.syntactic_type:
                parse.syntactic_types[verb] = use.syntactic_type
            if opener := verb_rules.opening_word(verb):
                parse.links[opener] = [OPEN_LINK]
                with suppress(Doubt):
                    parse.links[opener] = verb_rules.opener(opener, verb)
    for word in sentence:
        if word not in parse.links:
            parse.links[word] = [OPEN_LINK]
            with suppress(Doubt):
                parse.links[word] = _links(word)
    for word in _inconsistent(parse):
        parse.links[word] = [OPEN_LINK]
        if word.is_verb:
            parse.syntactic_types[word] = OPEN
    return parse


def _links(word: Word) -> list[Link]:
    if word.kind in ("punctuation", "enclitic") or word.lemma in lexicon.UNATTACHED:
        sure(word.kind == "punctuation" or word.position)
        return []
    if word.role == "CONNECTOR":
        sure(not word.doubtful and any(link.target and link.target.is_token for link in word.joins))
        return word.joins
    sure(word.is_placed or (word.lemma in lexicon.SENTENCE_CONNECTORS and not word.doubtful))
    if word.role == "AuxC":
        return [verb_rules.conjunction(word)]
    sure(word.lemma not in lexicon.RELATIVE_WORDS)
    return [_RULE_OF_WORD[word.kind](word)]


def _inconsistent(parse: _Parse) -> list[Word]:
    """Joined words take the same relation, and a verb has no two subjects or objects that are not joined."""
    links = {word: links[-1] for word, links in parse.links.items() if links and links[-1] != OPEN_LINK}
    firsts = [
        word for word in parse.links if not (word.is_later_conjunct or word.is_second_compared or _opens_later(word))
    ]
    counts = Counter(link for word in firsts for link in parse.links[word] if link.label in _ONE_TO_A_VERB)
    return [
        word
        for word, link in links.items()
        if any(counts[own] > 1 for own in parse.links[word])
        or any(links.get(other, link).label != link.label for other in word.conjuncts)
    ]


def _opens_later(word: Word) -> bool:
    """Whether it is the relative of a clause that is joined to an earlier one."""
    return any(verb.is_later_conjunct and verb_rules.opening_word(verb) is word for verb in word.ancestors())


def _ellipses(words: list[Word]) -> dict[int, list[TokenAnalysis]]:
    """Room for an implied verb, by the token that it follows. The scheme also has one in νομίζω σε σοφόν."""
    rows: dict[int, list[TokenAnalysis]] = defaultdict(list)
    for word in words:
        is_judged = word.role == "OCOMP" and word.governor.lemma in lexicon.SAYING
        if is_judged or (word.kind == "ellipsis" and word.may_be_verb):
            here = rows[word.position]
            here.append(TokenAnalysis(id=f"t{word.position}_implied{len(here) + 1 if here else ''}", tokentype=OPEN))
    return rows


def _semantic_types(parse: _Parse) -> dict[Word, str]:
    governed: dict[Word | None, set[str]] = defaultdict(set)
    for links in parse.links.values():
        for link in links:
            governed[link.target].add(link.label)
    unsettled = {word for word, links in parse.links.items() if OPEN_LINK in links}
    types = dict.fromkeys(parse.syntactic_types, OPEN)
    for verb, kind in parse.syntactic_types.items():
        with suppress(Doubt):
            # Otherwise it may anchor nothing. Aorist infinitives are often tagged as optatives.
            sure(kind != OPEN or (verb.kind == "finite" and not verb.form.endswith(("σαι", "ξαι", "ψαι"))))
            types[verb] = semantic_type(verb, governed[verb], unsettled)
    return types


def _row(word: Word, links: list[Link], lemma: str) -> TokenAnalysis:
    cells: dict[str, str] = {}
    for slot, link in enumerate(links, start=1):
        cells[f"relationship{slot}"] = link.label
        if link != OPEN_LINK:
            cells[f"relatedtoken{slot}"] = _id(link.target)
    if word.kind in ("punctuation", "enclitic"):
        return TokenAnalysis(id=_id(word), token=word.form, tokentype=word.kind)
    if word.is_verb and not links:  # a supplementary participle, whose verb no relation names
        cells["verbalunitid"] = _id(word.head)
    return TokenAnalysis(id=_id(word), token=word.form, tokentype="lexical", lemma=lemma, **cells)


def _with_units(units: list[VerbalExpression], rows: list[TokenAnalysis]) -> list[TokenAnalysis]:
    # A unit follows the first head, and of a half-open connector it is not known which head comes first.
    half_open = {row.id for row in rows if (row.relationship1, row.relationship2) == ("connecting word", OPEN)}
    known = [replace(row, relationship1=OPEN) if row.id in half_open else row for row in rows]
    unit_ids = verbal_unit_ids(Analysis(units, known))
    return [replace(row, verbalunitid=unit_ids[row.id]) for row in rows]


def _id(word: Word | None) -> str:
    return ROOT if not word else f"t{word.position}" if word.is_token else OPEN


def _construction(parse: _Parse) -> str:
    found = {"plain independent clause"} | {link.label for links in parse.links.values() for link in links}
    clauses = {verb for verb, kind in parse.syntactic_types.items() if kind in ("dependent", "indirect statement")}
    if "attributive" in parse.syntactic_types.values():
        found.add("attributive participle")
    if any(clauses.intersection(verb.ancestors()) for verb in clauses):
        found.add("depth-2 nesting")
    for word, links in parse.links.items():
        if word.lemma in lexicon.RELATIVE_PRONOUNS and len(links) == 2:
            found.add("relative pronoun")
        clause = next((verb for verb in word.ancestors() if verb.kind == "finite"), word)
        asks = (word.lemma == "εἰ" and word.dependents("OBJ")) if word.role == "AuxC" else clause.role == "OBJ"
        if asks and links and links[0].label == "subordinating conjunction":
            found.add("indirect question")
    if found.isdisjoint(_CONSTRUCTIONS[:-1]) and (clauses or OPEN in parse.syntactic_types.values()):
        return "unclassified"
    return next(construction for construction in _CONSTRUCTIONS if construction in found)
