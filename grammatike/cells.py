"""What a cell of a model's table means, however it is spelt, and the row that such cells make."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from .scheme import RELATIONS, ROOT, SEMANTIC_TYPES, SYNTACTIC_TYPES, TOKEN_TYPES, TokenAnalysis, VerbalExpression

LONGEST_CELL = 200  # messages quote cells, some of them many times
GREEK = re.compile("[\u0386-\u03ff\u1f00-\u1ffcµ]")
_EMPTY = re.compile(r"[-–—−_∅\s]*|[(\[]?(null|none|nil|n/?a|empty|blank|no (relation|lemma)s?)[)\]]?", re.IGNORECASE)
_NUMBER = r"0*(\d{1,4})(?:[-_ ]?(implied\d*))?"
_ID = re.compile(rf"(?<![a-z\d])(?:tok(?:en)?|[tτ#])[-_ ]?{_NUMBER}|^\W*{_NUMBER}(?![a-z\d])|\s\(?{_NUMBER}\)?$", re.I)
_ROOT = re.compile(rf"\W*{ROOT}\b", re.IGNORECASE)
_ARROW = re.compile(r"\s*(?:[-=]*>+|[→⇒➔⟶])\s*")
_UNIT = re.compile(r"(?:verbal ?)?unit(?! ?[-_]?verb)(?: ?id)?\b[\s:=>]*", re.IGNORECASE)
_LABELS = {label.replace(" ", ""): label for label in (*RELATIONS, *SEMANTIC_TYPES, *SYNTACTIC_TYPES, *TOKEN_TYPES)}
_LATIN_LOOKALIKES = str.maketrans("oóòvuikpABEHIKMNOPTXYZ", "οόὸνυικρΑΒΕΗΙΚΜΝΟΡΤΧΥΖ")
_remembered = lru_cache(maxsize=4096)  # most cells are labels and ids that every reply has


@_remembered
def bare(cell: str) -> str | None:
    """Without emphasis or quotation marks; None if it is any way of writing nothing."""
    text = cell.strip()[:LONGEST_CELL]
    if any(map(str.isalnum, text)):
        text = re.sub(r"^'(.*)'$", r"\1", text.strip(' `*_"“”«»[]{}$'))
    return None if _EMPTY.fullmatch(text.strip('"`*')) else text


@_remembered
def read_id(cell: str | None) -> str | None:
    """The id that a cell names, even beside a word; or else the cell as it stands."""
    if cell and _ROOT.match(cell):
        return ROOT
    if not cell or not (match := _ID.search(cell)):
        return cell
    number, *implied = filter(None, match.groups())
    return "_".join([f"t{number}", *implied]).lower()


@_remembered
def is_id(cell: str | None) -> bool:
    return bool(cell and _ID.match(cell))


@_remembered
def read_label(cell: str | None) -> str | None:
    """The scheme's spelling of a label, without any remark after it. One that the scheme lacks stays as it is."""
    label = re.split(r"\s[-–—]\s|[(#.]|//|<-", cell or "")[0]
    return _LABELS.get(re.sub(r"[\W_]", "", label.lower()), cell)


def read_word(cell: str | None) -> str | None:
    return cell.translate(_LATIN_LOOKALIKES) if cell and GREEK.search(cell) else cell


def read_lemma(cell: str | None) -> str | None:
    """The headword of a dictionary's entry, such as σός, -ή, -όν."""
    return cell and read_word(bare(re.split(r"[,(]|(?<!/)\s+(?!/)", cell)[0]) or cell)


def unit_row(row_id: str, cells: Sequence[str | None]) -> VerbalExpression:
    labels = [read_label(cell) for cell in cells if not GREEK.match(cell or "") and not is_id(cell)]
    first, second, *_ = [label for label in labels if label or len(labels) <= 2] + [None, None]
    if first in SEMANTIC_TYPES or second in SYNTACTIC_TYPES:
        first, second = second, first
    return VerbalExpression(id=row_id, syntactic_type=first, semantic_type=second)


def is_label_first(cells: Sequence[str | None]) -> bool:
    """Whether a row has the prompt's layout, and not the nine columns."""
    has_marks = any(cell and (_ARROW.search(cell) or _UNIT.match(cell)) for cell in cells[3:])
    fifth = "".join(filter(None, cells[4:5]))
    return has_marks or bool(bare(fifth) and not (is_id(fifth) or GREEK.match(fifth) or _ROOT.match(fifth)))


def token_row(cells: Sequence[str | None]) -> TokenAnalysis:
    """From cells in either layout. Surplus ones stay in the last column, where they spoil that cell alone."""
    columns = TokenAnalysis.columns()
    if not is_label_first(cells):
        last = "|".join(filter(None, cells[len(columns) - 1 :])) or None
        return named_row(dict(zip(columns, [*cells[: len(columns) - 1], last], strict=False)))
    start = 3 if is_label_first([None] * 3 + [cells[3]]) else 4  # a word with no lemma may lack the cell too
    rest = [cell for cell in cells[start:] if cell]
    unit = next((cell for cell in rest if _UNIT.match(cell)), None) or (rest[-1] if rest and is_id(rest[-1]) else None)
    if unit:
        del rest[len(rest) - 1 - rest[::-1].index(unit)]
    return named_row(dict(zip(columns, cells[:start], strict=False)) | {"verbalunitid": unit, "links": ";".join(rest)})


def named_row(cells: Mapping[str, str | None]) -> TokenAnalysis:
    """From cells by the name of their column. `links` has whole relations, as the prompt writes them."""
    links = _links(cells.get("links") or "")
    for slot in "12":
        label = cells.get(f"relationship{slot}")
        target = cells.get(f"relatedtoken{slot}")
        links += _links(label) if label and not target and not is_id(label) else [(label, target)]
    if links[:1] == [(None, None)] and cells.get("links"):
        del links[0]
    (label1, target1), (label2, target2), *surplus = [*links, (None, None), (None, None)]
    label2 = "; ".join(filter(None, [label2, *(label for label, _ in surplus)])) or None  # a third must not be free
    return TokenAnalysis(
        id=read_id(cells.get("id")) or "?",
        token=read_word(cells.get("token")),
        tokentype=read_label(cells.get("tokentype")),
        lemma=read_lemma(cells.get("lemma")),
        verbalunitid=read_id(bare(_UNIT.sub("", cells.get("verbalunitid") or ""))),
        relatedtoken1=read_id(target1),
        relationship1=read_label(label1),
        relatedtoken2=read_id(target2),
        relationship2=read_label(label2),
    )


def _links(text: str) -> list[tuple[str | None, str | None]]:
    """Each label, and the head after it."""
    links: list[tuple[str | None, str | None]] = []
    for part in filter(None, map(bare, re.split(r"[;\u037e]|,(?=[^,]*[>→])", text))):
        pieces = _ARROW.split(part, maxsplit=1)
        if len(pieces) == 1:  # with no arrow, the head begins where the English ends
            pieces = re.split(rf"(?:\s(?:to|of))?[\s:(]*(?={GREEK.pattern}|\bt?\d|\b{ROOT}\b)", part, maxsplit=1)
        label, target, *_ = [*map(bare, pieces), None]
        if not label and links and not links[-1][1]:
            links[-1] = links[-1][0], target
        elif label or target:
            links.append((label, target))
    return links
