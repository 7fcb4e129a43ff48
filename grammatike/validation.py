"""Whether an analysis is well formed under the scheme. No gold is needed."""

from collections import Counter
from collections.abc import Iterator, Sequence

from .scheme import (
    IMPLIED_TYPES,
    RELATIONS,
    ROOT,
    SEMANTIC_TYPES,
    SYNTACTIC_TYPES,
    TOKEN_TYPES,
    Analysis,
    Token,
    TokenAnalysis,
)
from .spelling import letters
from .tokenizer import written_type

Problem = tuple[str, str, str]  # the table and id concerned, and a message

_UNATTACHED_PARTICLES = ("γε", "γ", "δη", "τοι", "περ")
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
    return [message for _, _, message in find_problems(tokens, analysis)]


def find_problems(tokens: Sequence[Token], analysis: Analysis) -> Iterator[Problem]:
    rows = {row.id: row for row in analysis.tokengraph}
    texts = {token.id: token.text for token in tokens}
    for token in tokens:
        if token.id not in rows:
            yield "tokengraph", token.id, f"{token.text} ({token.id}) has no row"
    for table in "tokengraph", "verbalunits":
        for row_id, count in Counter(row.id for row in getattr(analysis, table)).items():
            if count > 1:
                yield table, row_id, f"{row_id} has {count} rows in {table}"
    for row in rows.values():
        for fault in (*_token_faults(row, texts.get(row.id)), *_relation_faults(row, rows)):
            yield "tokengraph", row.id, f"{row.name} {fault}"
    yield from _anchor_problems(analysis, rows)
    units = verbal_unit_ids(analysis)
    for row in rows.values():  # last, since a wrong unit is often the echo of another fault
        if row.verbalunitid != units[row.id]:
            yield (
                "tokengraph",
                row.id,
                f"{row.name} has verbalunitid {row.verbalunitid or '-'}; the rule gives {units[row.id] or '-'}",
            )
        elif row.verbalunitid is None and row.tokentype != "punctuation":
            yield "tokengraph", row.id, f"{row.name} belongs to no verbal expression"


def _token_faults(row: TokenAnalysis, text: str | None) -> Iterator[str]:
    if row.tokentype not in TOKEN_TYPES:
        yield f"has the unknown tokentype '{row.tokentype or '-'}'"
    if text is None:
        if row.tokentype not in IMPLIED_TYPES:
            yield "is not a token of the passage"
        elif row.token or row.lemma or "_implied" not in row.id:
            yield "is implied, so it needs an id ending in _implied, no text and no lemma"
    elif letters(row.token or "") != letters(text):
        yield f"should be the token {text}"
    elif row.tokentype in IMPLIED_TYPES or (row.tokentype == "punctuation") != (written_type(text) == "punctuation"):
        yield f"cannot have the tokentype '{row.tokentype}'"
    if row.tokentype == "lexical" and not row.lemma:
        yield "has no lemma"


def _relation_faults(row: TokenAnalysis, rows: dict[str, TokenAnalysis]) -> Iterator[str]:
    if row.tokentype == "punctuation" and row.relations:
        yield "is punctuation, which has no relations"
    for label, target in row.relations:
        if label not in RELATIONS:
            yield f"has the unknown relation '{label or '-'}'"
        if target == ROOT:
            if label != "unit verb":
                yield "points to root, which only a unit verb does"
        elif target not in rows or target == row.id or rows[target].tokentype == "punctuation":
            yield f"points to '{target or '-'}', which is not another word of the analysis"


def _anchor_problems(analysis: Analysis, rows: dict[str, TokenAnalysis]) -> Iterator[Problem]:
    anchors = {unit.id for unit in analysis.verbalunits}
    with_predicate = {target for row in rows.values() for label, target in row.relations if label == "predicate"}
    if not anchors:
        yield "verbalunits", "", "there is no verbal expression"
    for row in rows.values():
        is_verb = row.tokentype in IMPLIED_TYPES or row.relationship1 in _RELATION_OF_ANCHOR.values()
        if (is_verb or row.relationship1 == "attributive participle") and row.id not in anchors:
            yield "tokengraph", row.id, f"{row.name} should anchor a verbal expression"
    for unit in analysis.verbalunits:
        if unit.id not in rows:
            yield "verbalunits", unit.id, f"the verbal expression {unit.id} has no anchor token"
            continue
        row = rows[unit.id]
        for label, known in (unit.syntactic_type, SYNTACTIC_TYPES), (unit.semantic_type, SEMANTIC_TYPES):
            if label not in known:
                yield (
                    "verbalunits",
                    unit.id,
                    f"{row.name} has the unknown type '{label or '-'}'; use one of: {', '.join(known)}",
                )
        needed = _RELATION_OF_ANCHOR.get(unit.syntactic_type or "")
        if needed and needed not in (label for label, _ in row.relations):
            yield "verbalunits", unit.id, f"{row.name} is {unit.syntactic_type}, so it needs the relation '{needed}'"
        elif (unit.syntactic_type == "independent") != any(target == ROOT for _, target in row.relations):
            yield "verbalunits", unit.id, f"{row.name} should point to root if, and only if, it is independent"
        if (unit.semantic_type == "linking verb") != (unit.id in with_predicate):
            yield "verbalunits", unit.id, f"{row.name} should be a linking verb if, and only if, it has a predicate"


def verbal_unit_ids(analysis: Analysis) -> dict[str, str | None]:
    """The verbalunitid that the rule gives each row.

    A supplementary participle keeps the one it has, since no relation names the verb that it completes.
    """
    anchors = {unit.id for unit in analysis.verbalunits}
    opened_by: dict[tuple[str | None, str | None], str] = {}
    for row in analysis.tokengraph:
        opened_by.setdefault((row.relatedtoken1, row.relationship1), row.id)

    belongs_with: dict[str | None, str | None] = {}
    word_before = None
    for row in analysis.tokengraph:
        if row.tokentype == "punctuation":
            continue
        if row.relationship1 in _OPENS_A_CLAUSE:
            belongs_with[row.id] = opened_by.get((row.id, "unit verb"))
        elif row.relationship1 == "genitive absolute":
            belongs_with[row.id] = opened_by.get((row.id, "circumstantial participle"), row.relatedtoken1)
        elif row.relations:
            belongs_with[row.id] = row.relations[0].target
        else:
            belongs_with[row.id] = (
                word_before if letters(row.token or "") in _UNATTACHED_PARTICLES else row.verbalunitid
            )
        if row.token:
            word_before = row.id

    units: dict[str | None, str | None] = {anchor: anchor for anchor in anchors}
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
