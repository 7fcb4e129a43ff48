"""Drafts as CoNLL-U that the field's tools accept, whatever a model wrote (docs/analysing.md)."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import conllu

from ..scheme import OPEN, ROOT, Analysis, TokenAnalysis, VerbalExpression
from ..tokenizer import tokenize, written_type
from .drafts import Draft
from .sentence import Sentence

type _Number = int | tuple[int, str, int]  # a word's, or an empty node's


class _Link(NamedTuple):
    head: str
    label: str | None  # None if it is there only because the format demands a tree


def as_conllu(drafts: Sequence[Draft]) -> str:
    seen = Counter[str]()
    blocks = []
    for draft in drafts:
        if draft.analysis is not None:
            name = re.sub(r"[\s/]", "_", draft.sentence.slug)
            seen[name] += 1
            sent_id = name if seen[name] == 1 else f"{name}~{seen[name]}"
            blocks.append(_token_list(sent_id, draft.sentence, draft.analysis).serialize())
    return unicodedata.normalize("NFC", "".join(blocks))


def _token_list(sent_id: str, sentence: Sentence, analysis: Analysis) -> conllu.TokenList:
    forms = {token.id: token.text for token in tokenize(sentence.passage)}
    rows = _in_order(analysis, list(forms))
    numbers = _numbers(rows, forms)
    whole_tree = _tree(rows)
    basic_tree = _without_implied_verbs(whole_tree, rows, forms)
    unspaced = _unspaced(sentence.passage, forms)
    units = {unit.id: unit for unit in analysis.verbalunits}
    tokens = []
    for row in rows.values():
        form = forms.get(row.id)
        is_punctuation = bool(form) and written_type(str(form)) == "punctuation"
        basic = basic_tree.get(row.id)
        links = _own_links(row, rows)
        if all(link.head != whole_tree[row.id].head for link in links):
            links.append(whole_tree[row.id])
        enhanced = sorted({(_deprel(it, is_punctuation), numbers[it.head]) for it in links}, key=_by_head)
        misc = _scheme_cells(row, units.get(row.id))
        if basic and not basic.label:
            misc["FormatOnly"] = "Yes"
        if row.id in unspaced:
            misc["SpaceAfter"] = "No"
        word: dict[str, Any] = {"id": numbers[row.id], "form": form, "lemma": _cell(row.lemma)}
        word |= {"upos": "PUNCT" if is_punctuation else "X", "xpos": None, "feats": None}
        word |= {"head": basic and numbers[basic.head], "deprel": basic and _deprel(basic, is_punctuation)}
        tokens.append(conllu.Token(word | {"deps": enhanced, "misc": misc}))
    text = "".join(form if key in unspaced else f"{form} " for key, form in forms.items()).strip()
    facts = {"sent_id": sent_id, "citation": sentence.citation, "text": text}
    return conllu.TokenList(tokens, conllu.Metadata({name: value for name, value in facts.items() if value}))


def _in_order(analysis: Analysis, token_ids: list[str]) -> dict[str, TokenAnalysis]:
    """An implied verb follows the word that its id names."""
    places = {token_id: at for at, token_id in enumerate(token_ids)}
    rows = (row for row in analysis.tokengraph if not row.is_open_ellipsis)
    ordered = sorted(rows, key=lambda row: (places.get(row.id.partition("_")[0], len(places)), row.id not in places))
    return {row.id: row for row in ordered}


def _numbers(rows: dict[str, TokenAnalysis], forms: dict[str, str]) -> dict[str, _Number]:
    numbers: dict[str, _Number] = {ROOT: 0}
    words = 0
    empty_nodes = 0
    for row_id in rows:
        if row_id in forms:
            words += 1
            empty_nodes = 0
            numbers[row_id] = words
        else:
            empty_nodes += 1
            numbers[row_id] = (words, ".", empty_nodes)
    return numbers


def _by_head(link: tuple[str, _Number]) -> tuple[int, int, str]:
    label, head = link
    return (head, 0, label) if isinstance(head, int) else (head[0], head[2], label)


def _own_links(row: TokenAnalysis, rows: dict[str, TokenAnalysis]) -> list[_Link]:
    links = [] if row.has_open_relations else row.relations
    return [_Link(str(head), label) for label, head in links if _cell(label) and (head in rows or head == ROOT)]


def _tree(rows: dict[str, TokenAnalysis]) -> dict[str, _Link]:
    """Each row's first relation. One that has none, is a second root, or closes a cycle hangs on a verb instead."""
    own = {row.id: links[0] for row in rows.values() if (links := _own_links(row, rows))}
    main_verbs = [row_id for row_id, link in own.items() if link.head == ROOT]
    words = [row.id for row in rows.values() if row.tokentype != "punctuation"]
    root = [*main_verbs, *(it for it in words if rows[it].verbalunitid == it), *words, *rows][0]
    tree = {root: own[root] if main_verbs else _Link(ROOT, None)}
    for row in rows.values():
        link = own.get(row.id)
        if link is None or link.head == ROOT:
            has_a_verb = row.verbalunitid in rows and row.verbalunitid != row.id
            link = _Link(str(row.verbalunitid) if has_a_verb else root, None)
        tree.setdefault(row.id, link)
    for row_id in rows:
        path = set()
        while row_id != root and row_id not in path:
            path.add(row_id)
            row_id = tree[row_id].head
        if row_id != root:
            tree[row_id] = _Link(root, None)
    return tree


def _without_implied_verbs(
    whole: dict[str, _Link], rows: dict[str, TokenAnalysis], forms: dict[str, str]
) -> dict[str, _Link]:
    """An empty node can head nothing in the basic tree, so a dependent takes its place: its predicate, if any."""
    tree = dict(whole)

    def claim(row_id: str) -> tuple[bool, bool, bool]:
        label = tree[row_id].label
        return label == "predicate", label == "subject", rows[row_id].tokentype != "punctuation"

    for implied in [row_id for row_id in rows if row_id not in forms]:
        head = tree.pop(implied).head
        if dependents := [row_id for row_id, link in tree.items() if link.head == implied]:
            heir = max(dependents, key=claim)
            tree |= {row_id: _Link(head if row_id == heir else heir, None) for row_id in dependents}
    return tree


def _deprel(link: _Link, is_punctuation: bool) -> str:
    if link.head == ROOT:
        return "root"
    if is_punctuation:
        return "punct"
    return f"dep:{link.label.replace(' ', '')}" if link.label else "dep"


def _unspaced(passage: str, forms: dict[str, str]) -> set[str]:
    """The tokens that the next one follows without a space."""
    passage = unicodedata.normalize("NFC", passage)
    found = set()
    end = 0
    for token_id, form in forms.items():
        end = passage.index(form, end) + len(form)
        if passage[end : end + 1].strip():
            found.add(token_id)
    return found


def _scheme_cells(row: TokenAnalysis, unit: VerbalExpression | None) -> dict[str, str]:
    cells = {"Id": row.id, "TokenType": row.tokentype, "VerbalUnit": row.verbalunitid}
    cells |= {"Relation": row.relationship1, "Relation2": row.relationship2}
    if unit:
        cells |= {"SyntacticType": unit.syntactic_type, "SemanticType": unit.semantic_type}
    return {name: cell for name, value in cells.items() if (cell := _cell(value))}


@lru_cache(maxsize=4096)
def _cell(value: str | None) -> str | None:
    """An open cell is left blank."""
    return None if value in (None, OPEN) else re.sub(r"[\s|=\0-\x1f\ud800-\udfff]+", "_", str(value))
