"""Whether an analysis is well formed under the scheme. No gold is needed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Any, Literal, NamedTuple

from .cells import is_id
from .scheme import (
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
from .spelling import letters
from .tokenizer import written_type


class Problem(NamedTuple):
    table: str
    id: str
    cell: Literal["token", "tokentype", "lemma", "relation", "unit", "no unit", "anchor"]
    message: str


_UNATTACHED = ("γε", "γ", "δη", "τοι", "περ")  # particles
_OPENS_A_CLAUSE = ("subordinating conjunction", "relative pronoun")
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


class Trouble(NamedTuple):
    """Faults of form, which say nothing of a model's Greek."""

    labels: int = 0
    unknown_labels: int = 0
    lost_rows: int = 0  # missing, for another word, or with cells shifted out of their columns
    dead_links: int = 0  # to nothing, or to the word itself
    rows: int = 0
    ill_formed_rows: int = 0


def count_trouble(tokens: Sequence[Token], analysis: Analysis) -> Trouble:
    rows = {row.id: row for row in reversed(analysis.tokengraph)}
    lost = {it.id for it in tokens if it.id not in rows or letters(rows[it.id].token or "") != letters(it.text)}
    lost |= {row.id for row in rows.values() if any(is_id(label) for label, _ in row.relations)}
    placed = [row for row in rows.values() if row.id not in lost]
    labels: list[tuple[str, str | None, Sequence[str]]] = [
        *((row.id, link.label, RELATIONS) for row in placed for link in row.relations),
        *((unit.id, unit.syntactic_type, SYNTACTIC_TYPES) for unit in analysis.verbalunits),
        *((unit.id, unit.semantic_type, SEMANTIC_TYPES) for unit in analysis.verbalunits),
        *((row.id, row.tokentype, ()) for row in placed if row.tokentype not in TOKEN_TYPES),
    ]
    unknown = [row_id for row_id, label, known in labels if label not in known]
    heads = {ROOT, *rows, *(token.id for token in tokens)}
    dead = [row.id for row in placed for _, head in row.relations if head not in heads or head == row.id]
    ill_formed = {*lost, *unknown, *dead} & heads
    return Trouble(len(labels), len(unknown), len(lost), len(dead), len(heads) - 1, len(ill_formed))


def nearest(label: str, known: Sequence[str], cutoff: float = 0.75) -> str | None:
    return label if label in known else next(iter(get_close_matches(label, known, 1, cutoff)), None)


def _unknown(kind: str, label: str | None, known: Sequence[str]) -> str:
    hint = f"the nearest is '{nearest(label, known, 0)}'" if label else f"use one of: {', '.join(known)}"
    return f"has the unknown {kind} '{label or '-'}'; {hint}"


def find_problems(tokens: Sequence[Token], analysis: Analysis) -> Iterator[Problem]:
    """Open cells are no fault, and no rule is held against what depends on one."""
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
    units = verbal_unit_ids(analysis)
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
    with_predicate = {target for row in rows.values() for label, target in row.relations if label == "predicate"}
    may_be_predicate = any(OPEN in link for row in rows.values() for link in row.relations)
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
        has_predicate = unit.id in with_predicate or (None if may_be_predicate else False)
        for fault in _unit_faults(unit, rows[unit.id], has_predicate):
            yield Problem("verbalunits", unit.id, "anchor", f"{rows[unit.id].name} {fault}")


def _unit_faults(unit: VerbalExpression, row: TokenAnalysis, has_predicate: bool | None) -> Iterator[str]:
    needed = _RELATION_OF_ANCHOR.get(unit.syntactic_type or "")
    if unit.syntactic_type not in (*SYNTACTIC_TYPES, OPEN):
        yield _unknown("type", unit.syntactic_type, SYNTACTIC_TYPES)
    elif unit.syntactic_type == OPEN or any(OPEN in link for link in row.relations):
        pass
    elif needed and needed not in (label for label, _ in row.relations):
        yield f"is {unit.syntactic_type}, so it needs the relation '{needed}'"
    elif (unit.syntactic_type == "independent") != any(target == ROOT for _, target in row.relations):
        yield "should point to root if, and only if, it is independent"
    if unit.is_open or unit.semantic_type == OPEN:
        return
    if unit.semantic_type not in SEMANTIC_TYPES:
        yield _unknown("type", unit.semantic_type, SEMANTIC_TYPES)
    elif has_predicate is not None and (unit.semantic_type == "linking verb") != has_predicate:
        yield "should be a linking verb if, and only if, it has a predicate"


def verbal_unit_ids(analysis: Analysis) -> dict[str, str | None]:
    """The verbalunitid that the rule gives each row; open, if the way to its anchor leads through an open cell.

    A supplementary participle keeps the one it has, since no relation names the verb that it completes.
    """
    unsettled = OPEN if any(OPEN in link for row in analysis.tokengraph for link in row.relations) else None
    opened_by = {(row.relatedtoken1, row.relationship1): row.id for row in reversed(analysis.tokengraph)}
    belongs_with: dict[str | None, str | None] = {}
    word_before = None
    for row in analysis.tokengraph:
        if row.tokentype == "punctuation":
            continue
        if row.has_open_relations:
            belongs_with[row.id] = OPEN
        elif row.relationship1 in _OPENS_A_CLAUSE:
            belongs_with[row.id] = opened_by.get((row.id, "unit verb"), unsettled)
        elif row.relationship1 == "genitive absolute":
            belongs_with[row.id] = opened_by.get((row.id, "circumstantial participle"), unsettled or row.relatedtoken1)
        elif row.relations:
            belongs_with[row.id] = row.relations[0].target
        else:
            belongs_with[row.id] = word_before if letters(row.token or "") in _UNATTACHED else row.verbalunitid
        if row.token:
            word_before = row.id

    units: dict[str | None, str | None] = {OPEN: OPEN, **{unit.id: unit.id for unit in analysis.verbalunits}}
    units |= {unit.id: OPEN for unit in analysis.verbalunits if unit.is_open}
    units |= {row.id: OPEN for row in analysis.tokengraph if row.is_open_ellipsis}
    for row in analysis.tokengraph:
        step: str | None = row.id
        path = []
        while step not in units:
            units[step] = None  # also ends a cycle
            path.append(step)
            step = belongs_with.get(step)
        units.update(dict.fromkeys(path, units[step]))
    return {row.id: units[row.id] for row in analysis.tokengraph}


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
            if verb in verbs and verb in rows and other in rows and other not in anchors:
                message = f"{connector.name} joins {rows[verb].name} to {rows[other].name}, which anchors nothing"
                messages.setdefault(other, message)
    return list(messages.values())
