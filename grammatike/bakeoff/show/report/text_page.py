"""The page on which an analysed text is read."""

from collections.abc import Sequence

from grammatike import TokenAnalysis
from grammatike.clauses import lines_of
from grammatike.data.drafts import Draft
from grammatike.remarks import word_of

from .document import own_tree, render


def text_page(title: str, note: str, drafts: Sequence[Draft]) -> bytes:
    return render(
        "text.html",
        ["tree.js", "text.js"],
        title=title,
        note=note,
        drafts=drafts,
        trees=[own_tree(draft.analysis) if draft.analysis is not None else None for draft in drafts],
        lines_of=lines_of,
        word_of=word_of,
        is_spaced=_is_spaced,
    )


def _is_spaced(before: TokenAnalysis, row: TokenAnalysis) -> bool:
    leans_back = row.tokentype == "enclitic" or row.token in tuple(".,;·:!?”»)")
    return not leans_back and before.token not in tuple("“«(")
