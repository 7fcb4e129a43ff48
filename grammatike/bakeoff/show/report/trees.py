"""Analyses in the form that tree.js draws, and a page of nothing but trees."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import dspy

from grammatike.scheme import TokenAnalysis, VerbalExpression

from .document import Document

_PAGE = Document("trees.js", "trees.html")


def tree(rows: Iterable[tuple[str | None, TokenAnalysis]], units: Iterable[VerbalExpression]) -> dict[str, Any]:
    """Each row comes with its place: the id of the word that it stands under, or None if it is invented."""
    words = [(place, *row.cells.values()) for place, row in rows]
    return {"words": words, "units": [tuple(unit.cells.values()) for unit in units]}


def own_tree(example: dspy.Example) -> dict[str, Any]:
    return tree(((row.id, row) for row in example.tokengraph), example.verbalunits)


def trees_page(
    title: str,
    note: str,
    examples: Sequence[dspy.Example],
    findings: Mapping[str, list[str]],
    failed: Sequence[tuple[str, str, str]],
) -> bytes:
    """`findings` are by slug, and `failed` holds each citation, passage and reason."""
    trees = list(map(own_tree, examples))
    return _PAGE.render(title=title, note=note, examples=examples, findings=findings, failed=failed, trees=trees)
