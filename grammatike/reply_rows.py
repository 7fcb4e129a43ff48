"""Every line of a reply that reads as a row, whatever separates, wraps or heads its cells."""

import csv
import html
import re
from collections.abc import Iterator
from functools import lru_cache

from .cells import GREEK, bare, is_id, named_row, read_id, read_label, token_row, unit_row
from .scheme import SEMANTIC_TYPES, SYNTACTIC_TYPES, TOKEN_TYPES, Row

# What headers call each column, in lower case and without spaces or underscores.
_NAMES = {
    "id": "id tokenid anchorid anchor verbid",
    "token": "token word text form greek",
    "tokentype": "tokentype type",
    "lemma": "lemma headword",
    "verbalunitid": "verbalunitid verbalunit unit unitid",
    "links": "relations links",
    "relatedtoken1": "relatedtoken1 relatedtoken related1 head head1 headid target target1",
    "relationship1": "relationship1 relationship relation relation1 rel1 label label1 deprel",
    "relatedtoken2": "relatedtoken2 related2 head2 target2",
    "relationship2": "relationship2 relation2 rel2 label2",
    "syntactic_type": "syntactictype syntactic",
    "semantic_type": "semantictype semantic",
}
_COLUMN = {name: column for column, names in _NAMES.items() for name in names.split()}
_REMARK = "remark"  # a column that holds no part of the analysis
_REMARK_NAMES = re.compile(r"note|comment|remark|gloss|translation|meaning|english|explanation|reason|morph|pars")
_WHOLE_HEADERS = (
    {"lemma", "verbalunitid", "links"},
    {"lemma", "verbalunitid", "relatedtoken2", "relationship2"},
    {"syntactic_type", "semantic_type"},
)
_BARS = str.maketrans(dict.fromkeys("｜│┃¦∣", "|"))
_WRAPPER = re.compile(
    r"</?[A-Za-z][\w:-]*(?:\s[^<>\n]{0,400})?/?>|<!\[CDATA\[|\]\]>"  # XML
    r"|<[|｜][^<>\n]{0,40}>|\[/?(?:INST|THINK|END)\]|\[\[ ##.{0,30}?## \]\]"  # end tokens, and DSPy's own markers
)
_NAMED_CELL = re.compile(r"""\b([a-z][a-z_]+\d?)["'*]*\s?[:=>] *("[^"\n]*"|'[^'\n]*'|[^|,\n<}]*)""", re.IGNORECASE)
_KINDS = "|".join(label.split()[0] for label in (*TOKEN_TYPES, *SEMANTIC_TYPES))
_ROW_OPENING = rf"t\d+\w*\s*\|[^|\n]{{1,40}}\|\s*(?:{_KINDS})"
_ROW_BEGINS = re.compile(rf"(?:(?<=[^\s|\d])(?:\s*\|\s*\|)?\s*|(?<=\d) +)(?={_ROW_OPENING})")
_RULE = re.compile(r"[\s|:+=─┼├┤-]*|\s*```\w*\s*")
_LONGEST_LINE = 2000


def find_rows(reply: str) -> Iterator[Row | None]:
    """The rows in order, and None wherever something else stands between them."""
    header: list[str | None] = []
    for line in _lines(reply):
        if _RULE.fullmatch(line):
            continue
        cells = _cells(line[:_LONGEST_LINE])
        columns = [_column(cell or "") for cell in cells]
        if len(set(columns) - {None}) > 1 and not any(map(is_id, cells)):
            header = _with_remarks_marked(columns, cells)
        elif row := _row(_without_remarks(cells, header), _without_remarks(header, header)):
            yield row
        else:
            header = header if "|" in line else []
            yield None


def _with_remarks_marked(columns: list[str | None], names: list[str | None]) -> list[str | None]:
    """An unknown column is a remark if it is named like one, or follows a column for every cell of the analysis."""
    marked: list[str | None] = []
    for column, name in zip(columns, names, strict=True):
        is_surplus = any(needed <= set(marked) for needed in _WHOLE_HEADERS)
        is_remark = is_surplus or _REMARK_NAMES.search((name or "").lower())
        marked.append(column or (_REMARK if is_remark else None))
    return marked


def _without_remarks(cells: list[str | None], header: list[str | None]) -> list[str | None]:
    return [cell for at, cell in enumerate(cells) if header[at : at + 1] != [_REMARK]]


def _lines(reply: str) -> list[str]:
    text = re.sub(r"\\u([0-9a-cA-Ce-fE-F][0-9a-fA-F]{3})", lambda match: chr(int(match[1], 16)), reply)
    text = re.sub(r"\\+([_|*\"])", r"\1", text.replace("\\n", "\n").replace("\\t", "\t"))
    text = re.sub(r"</?(?:b|i|em|strong|code|td|th)>", lambda tag: "|" * (tag[0] in ("</td>", "</th>")), text)
    text = re.sub(r"(?<=\|)\s*\n\s*(?=[^|\n<]*\|\s*\n)", "", text) if "</td>" in reply else text
    text = re.sub(r"""\],\s*\[|["'](?:verbal_?units|token_?graph)["']:""", "\n", text)  # within one line of JSON
    text = _WRAPPER.sub("\n.\n", re.sub(r"</?(?:row|tr|li|br ?/?)>", "\n", _tabulate_named_cells(text)))
    return _ROW_BEGINS.sub("\n", html.unescape(text).translate(_BARS)).splitlines()


@lru_cache(maxsize=4096)
def _column(name: str) -> str | None:
    key = re.sub(r"[\W_]", "", name.lower())
    return "links" if re.match(r"(label|relation).*>", name, re.IGNORECASE) else _COLUMN.get(key)


def _tabulate_named_cells(text: str) -> str:
    """JSON objects, XML elements and name: value pairs become a header and a row."""
    groups: list[dict[str, re.Match[str]]] = []
    end = 0
    for pair in _NAMED_CELL.finditer(text):
        if text[pair.start() - 1 : pair.start()] == "/" or not (column := _column(pair[1])):
            continue
        is_apart = "}" in text[end : pair.start()] or pair.start() - end > 80
        if not groups or column in groups[-1] or is_apart:
            groups.append({})
        groups[-1][column] = pair
        end = pair.end()
    parts = []
    end = 0
    for group in groups:
        if "id" in group and len(group) > 2:
            pairs = list(group.values())
            between = text[end : pairs[0].start()]
            if re.search(r"\w", _WRAPPER.sub("", between)):
                parts.append(between)
            parts += ["|".join(group), "|".join(re.sub(r"""^(["'])(.*)\1$""", r"\2", pair[2]) for pair in pairs)]
            end = pairs[-1].end()
    return "\n".join([*parts, text[end:]])


def _cells(line: str) -> list[str | None]:
    line = re.sub(r"^\s*(?:[-*•>+]|\d+[.):])\s+(?=[|`*\"\w])", "", line).strip()
    if "|" in line:
        line = re.sub(r"[\]\"'`}]+,?$|(?<=\w),$", "", line) if line[0] in "[\"'`" or line[-1] in '",}' else line
        cells = line.strip("|").split("|")
    elif "\t" in line or "  " in line:
        cells = line.split("\t") if "\t" in line else re.split(" {2,}", line)
    else:
        line = re.sub(r"(?<!\w)'|'(?=,|$)", '"', line.strip("[](), ")) if line[0] in "[(" or line[-1] == "]" else line
        mark = max(",;", key=line.count)
        line = re.sub(rf"^(t\d+){mark} ?{mark} ?{mark}(?= ?punct)", rf'\1{mark}"{mark}"{mark}', line)  # it is the token
        cells = next(csv.reader([line.replace("\0", "")], delimiter=mark, skipinitialspace=True), [])
    return list(map(bare, cells))


def _row(cells: list[str | None], header: list[str | None]) -> Row | None:
    if len(cells) > 3 and (cells[0] or "").rstrip(".").isdigit() and re.match(r"\W*t\d", cells[1] or "", re.IGNORECASE):
        cells, header = cells[1:], header[1:] if header[:1] == [None] else header  # a column of row numbers
    at = header.index("id") if "id" in header[: len(cells)] else 0
    glued = re.search(r"t\d+\w*$", cells[at] or "") if len(cells) > 1 else None  # to the prose before it
    if len(cells) < 2 or not (glued or is_id(cells[at])):
        return None
    cells[at] = read_id(glued[0] if glued else cells[at])
    others = cells[:at] + cells[at + 1 :]
    labels = set(map(read_label, others))
    is_english = bool(re.fullmatch(r"[a-z _-]+", others[0] or "", re.IGNORECASE))
    names_types = labels & {*SEMANTIC_TYPES} or (len(others) <= 2 and (is_english or labels & {*SYNTACTIC_TYPES}))
    if names_types and not labels & {*TOKEN_TYPES}:
        return unit_row(cells[at] or "?", others)
    if len(cells) < 3 or (len(cells) == 3 and not GREEK.search(others[0] or "") and not labels & {*TOKEN_TYPES}):
        return None
    is_usual = header[:4] == ["id", "token", "tokentype", "lemma"] and (len(header) < 7 or None in header)
    if "id" in header and "syntactic_type" not in header and not is_usual:
        return named_row({column: cell for column, cell in zip(header, cells, strict=False) if column})
    return token_row(cells)
