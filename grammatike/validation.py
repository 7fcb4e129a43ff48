"""Whether an analysis is well formed under the scheme. No gold is needed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Any, Literal, NamedTuple

from .accents import is_well_formed
from .scheme import (
    ADVERBIAL_PARTICLES,
    IMPLIED_TYPES,
    OPEN,
    RELATIONS,
    ROOT,
    SEMANTIC_TYPES,
    SYNTACTIC_TYPES,
    TOKEN_TYPES,
    Analysis,
    Token,
    TokenAnalysis,
    VerbalExpression,
)
from .spelling import letters, without_homonym_digit
from .tokenizer import written_type
from .verbal_units import free_relatives, verbal_unit_ids


class Problem(NamedTuple):
    table: str
    id: str
    cell: Literal["token", "tokentype", "lemma", "relation", "unit", "no unit", "anchor"]
    message: str


_COPULAS = ("εἰμί", "γίγνομαι")
_MAY_ASK_FOR_A_PREDICATE = (
    "τίς",
    "ὅστις",
    "ὅς",
    "ποῖος",
    "οἷος",
    "ὁποῖος",
    "πόσος",
    "ὅσος",
    "ὁπόσος",
    "πότερος",
    "ὁπότερος",
)
# An attributive participle is absent: made a noun, it may take any noun's relation.
_RELATION_OF_ANCHOR = {
    "independent": "unit verb",
    "dependent": "unit verb",
    "direct quote": "direct quote",
    "aside": "aside",
    "indirect statement": "indirect statement",
    "circumstantial": "circumstantial participle",
}


def validate(tokens: Sequence[Token], analysis: Analysis) -> list[str]:
    """One message for each way in which the analysis of these tokens breaks the scheme; none if it is well formed."""
    return [problem.message for problem in find_problems(tokens, analysis)]


def nearest(label: str, known: Sequence[str], cutoff: float = 0.75) -> str | None:
    return label if label in known else next(iter(get_close_matches(label, known, 1, cutoff)), None)


def _unknown(kind: str, label: str | None, known: Sequence[str]) -> str:
    hint = f"the nearest is '{nearest(label, known, 0)}'" if label else f"use one of: {', '.join(known)}"
    return f"has the unknown {kind} '{label or '-'}'; {hint}"


def find_problems(tokens: Sequence[Token], analysis: Analysis, as_gold: bool = False) -> Iterator[Problem]:
    """Open cells are no fault, and no rule is held against what depends on one.

    Gold may settle the constructions of real prose in its author's own way, so it is held only to the rest.
    """
    rows = {row.id: row for row in analysis.tokengraph}
    texts = {token.id: token.text for token in tokens}
    for token in tokens:
        if token.id not in rows:
            yield Problem("tokengraph", token.id, "token", f"{token.text} ({token.id}) has no row")
    for table in "tokengraph", "verbalunits":
        for row_id, count in Counter(row.id for row in getattr(analysis, table)).items():
            if count > 1:
                cell: Any = "token" if table == "tokengraph" else "anchor"
                yield Problem(table, row_id, cell, f"{row_id} has {count} rows in {table}")
    for row in rows.values():
        for cell, fault in _token_faults(row, texts.get(row.id)):
            yield Problem("tokengraph", row.id, cell, f"{row.name} {fault}")
        for fault in _relation_faults(row, rows):
            yield Problem("tokengraph", row.id, "relation", f"{row.name} {fault}")
    yield from _anchor_problems(analysis, rows)
    if not as_gold:
        yield from _real_prose_problems(analysis, rows)
    units = verbal_unit_ids(analysis, as_gold)
    for row in rows.values():  # last, since a wrong unit is often the echo of another fault
        if OPEN in (row.verbalunitid, units[row.id]) or row.is_open_ellipsis:
            continue
        if row.verbalunitid != units[row.id]:
            fault = f"has verbalunitid {row.verbalunitid or '-'}; the rule gives {units[row.id] or '-'}"
            yield Problem("tokengraph", row.id, "unit" if units[row.id] else "no unit", f"{row.name} {fault}")
        elif row.verbalunitid is None and row.tokentype != "punctuation":
            yield Problem("tokengraph", row.id, "no unit", f"{row.name} belongs to no verbal expression")


def _token_faults(row: TokenAnalysis, text: str | None) -> Iterator[tuple[str, str]]:
    if row.tokentype not in (*TOKEN_TYPES, OPEN):
        yield "tokentype", _unknown("tokentype", row.tokentype, TOKEN_TYPES)
    if text is None:
        if row.tokentype not in IMPLIED_TYPES and not row.is_open_ellipsis:
            yield "token", "is not a token of the passage"
        elif row.token or row.lemma not in (None, OPEN) or "_implied" not in row.id:
            yield "token", "is implied, so it needs an id ending in _implied, no text and no lemma"
    elif letters(row.token or "") != letters(text):
        yield "token", f"should be the token {text}"
    elif row.tokentype == OPEN:
        return
    elif row.tokentype in IMPLIED_TYPES or (row.tokentype == "punctuation") != (written_type(text) == "punctuation"):
        yield "tokentype", f"cannot have the tokentype '{row.tokentype}'"
    if row.tokentype == "lexical" and not row.lemma:
        yield "lemma", "has no lemma"


def _relation_faults(row: TokenAnalysis, rows: dict[str, TokenAnalysis]) -> Iterator[str]:
    if row.tokentype == "punctuation" and row.relations:
        yield "is punctuation, which has no relations"
    for label, target in () if row.has_open_relations else row.relations:
        if label == OPEN or (target == OPEN and label in (*RELATIONS, None)):
            continue
        if label not in RELATIONS:
            yield _unknown("relation", label, RELATIONS)
        if target == ROOT:
            if label != "unit verb":
                yield "points to root, which only a unit verb does"
        elif target not in rows or target == row.id or rows[target].tokentype == "punctuation":
            yield f"points to '{target or '-'}', which is not another word of the analysis"


def _anchor_problems(analysis: Analysis, rows: dict[str, TokenAnalysis]) -> Iterator[Problem]:
    anchors = {unit.id for unit in analysis.verbalunits}
    with_predicate = _heads_of("predicate", rows)
    may_be_linking = with_predicate | _with_unlabelled_predicate(rows)
    if any(OPEN in link for row in rows.values() for link in row.relations):
        may_be_linking |= anchors
    if not anchors:
        yield Problem("verbalunits", "", "anchor", "there is no verbal expression")
    for row in rows.values():
        is_verb = row.tokentype in IMPLIED_TYPES or row.relationship1 in _RELATION_OF_ANCHOR.values()
        if (is_verb or row.relationship1 == "attributive participle") and row.id not in anchors:
            yield Problem("tokengraph", row.id, "anchor", f"{row.name} should anchor a verbal expression")
    for unit in analysis.verbalunits:
        if unit.id not in rows:
            yield Problem("verbalunits", unit.id, "anchor", f"the verbal expression {unit.id} has no anchor token")
            continue
        row = rows[unit.id]
        faults = [
            _syntactic_fault(unit, row),
            _semantic_fault(unit, row, unit.id in with_predicate, unit.id in may_be_linking),
        ]
        for fault in filter(None, faults):
            yield Problem("verbalunits", unit.id, "anchor", f"{row.name} {fault}")


def _heads_of(label: str, rows: dict[str, TokenAnalysis]) -> set[str | None]:
    return {link.target for row in rows.values() for link in row.relations if link.label == label}


def _with_unlabelled_predicate(rows: dict[str, TokenAnalysis]) -> set[str | None]:
    """Verbs whose predicate may be a question word, or may point to an earlier verb that shares it."""
    verbs: set[str | None] = set()
    with_predicate = _heads_of("predicate", rows)
    joined = _heads_of("connecting word", rows)
    follows_a_predicate = False
    for row in rows.values():
        opener = rows.get(row.relatedtoken1 or "")
        is_asked = opener and opener.relationship1 == "subordinating conjunction"
        if opener and is_asked and opener.lemma in _MAY_ASK_FOR_A_PREDICATE:
            verbs.add(row.id)
        if follows_a_predicate and (row.id in joined or row.tokentype == "implied repetition"):
            verbs.add(row.id)
        follows_a_predicate |= row.id in with_predicate
    return verbs


def _syntactic_fault(unit: VerbalExpression, row: TokenAnalysis) -> str | None:
    if unit.syntactic_type not in (*SYNTACTIC_TYPES, OPEN):
        return _unknown("type", unit.syntactic_type, SYNTACTIC_TYPES)
    if unit.syntactic_type == OPEN or any(OPEN in link for link in row.relations):
        return None
    needed = _RELATION_OF_ANCHOR.get(unit.syntactic_type or "")
    if needed and needed not in (label for label, _ in row.relations):
        return f"is {unit.syntactic_type}, so it needs the relation '{needed}'"
    if (unit.syntactic_type == "independent") != any(target == ROOT for _, target in row.relations):
        return "should point to root if, and only if, it is independent"
    return None


def _semantic_fault(unit: VerbalExpression, row: TokenAnalysis, has_predicate: bool, may_link: bool) -> str | None:
    if unit.is_open or unit.semantic_type == OPEN:
        return None
    if unit.semantic_type not in SEMANTIC_TYPES:
        return _unknown("type", unit.semantic_type, SEMANTIC_TYPES)
    if unit.semantic_type == "linking verb":
        return None if may_link else "should be a linking verb only if it has a predicate"
    is_copula = row.lemma in _COPULAS or row.tokentype == "implied eimi"
    may_complete_an_object = unit.semantic_type == "transitive active" and not is_copula
    return (
        "should be a linking verb, since it has a predicate" if has_predicate and not may_complete_an_object else None
    )


def _real_prose_problems(analysis: Analysis, rows: dict[str, TokenAnalysis]) -> Iterator[Problem]:
    """Against the rules that docs/syntax_model.md gives under Real prose."""
    relatives = free_relatives(analysis)
    for row in rows.values():
        if fault := _real_prose_fault(row, row.id in relatives):
            yield Problem("tokengraph", row.id, "relation", f"{row.name} {fault}")
        if row.tokentype == "lexical" and not all(map(_may_be_a_lemma, row.lemmas)):
            message = f"{row.name} has the lemma {row.lemma}, which is not a well-formed Greek word"
            yield Problem("tokengraph", row.id, "lemma", message)
    with_two_accusatives = _heads_of("predicate", rows) & _heads_of("direct object", rows)
    for unit in analysis.verbalunits:
        if unit.id not in rows or unit.is_open:
            continue
        row = rows[unit.id]
        if row.relationship1 == "complementary infinitive":
            yield Problem(
                "verbalunits", row.id, "anchor", f"{row.name} is a complementary infinitive, so anchors nothing"
            )
        elif row.id in with_two_accusatives and unit.semantic_type == "linking verb":
            yield Problem("verbalunits", row.id, "anchor", f"{row.name} has a direct object, so is transitive active")


def _real_prose_fault(row: TokenAnalysis, is_free_relative: bool) -> str | None:
    labels = [label for label, _ in row.relations]
    if row.has_open_relations or OPEN in labels:
        return None
    if is_free_relative and len(labels) < 2:
        return "opens a clause with no antecedent, so it needs its role in the governing clause, then that in its own"
    if labels.count("connecting word") == 1:
        return "is a connecting word, which points to two words"
    if not labels and row.lemma in ADVERBIAL_PARTICLES:
        return "has no relation; such a particle is adverbial to the verb of its clause"
    return None


def _may_be_a_lemma(lemma: str) -> bool:
    """A foreign name need not keep the laws of Greek."""
    return lemma == OPEN or lemma[:1].isupper() or is_well_formed(without_homonym_digit(lemma))


def find_unanchored_coordinated_verbs(analysis: Analysis) -> list[str]:
    """One message for each word that a connecting word joins to an anchored verb, but that anchors nothing itself."""
    rows = {row.id: row for row in analysis.tokengraph}
    anchors = {unit.id for unit in analysis.verbalunits}
    # An attributive participle may rightly be joined to an adjective or a noun.
    verbs = {unit.id for unit in analysis.verbalunits if unit.syntactic_type != "attributive"}
    connectors = {row.id: row for row in rows.values() if row.relationship1 == row.relationship2 == "connecting word"}
    messages: dict[str, str] = {}
    for connector in connectors.values():
        partner = connectors.get(connector.relatedtoken2 or "")
        items = connector.relatedtoken1 or "", (partner.relatedtoken1 if partner else connector.relatedtoken2) or ""
        for verb, other in items, items[::-1]:
            if verb in verbs and verb in rows and other in rows and other not in anchors and _may_be_verb(rows[other]):
                message = f"{connector.name} joins {rows[verb].name} to {rows[other].name}, which anchors nothing"
                messages.setdefault(other, message)
    return list(messages.values())


def _may_be_verb(row: TokenAnalysis) -> bool:
    """Greek freely joins a clause or a participle to a noun, an adjective or a phrase."""
    return row.relationship1 in (None, "complementary infinitive", *_RELATION_OF_ANCHOR.values())
