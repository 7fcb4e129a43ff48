"""A right analysis scores 1 in any layout, and a wrong one gains nothing by its layout."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grammatike import SyntaxAnalysis, syntax_metric
from grammatike.replies import read_reply
from grammatike.tables import write_table
from grammatike.trouble import count_trouble

from .fixtures.gold_examples import BY_SLUG, HORSE
from .harness import PROJECT

UNITS, LABEL_FIRST, NINE_COLUMNS = str(HORSE.verbalunits), str(HORSE.tokengraph), write_table(HORSE.tokengraph)
DRAFT = "<verbalunits>\nt0|aside|intransitive\n</verbalunits>\n<tokengraph>\nt0|x|numeral\n</tokengraph>"
WORKED = SyntaxAnalysis.instructions.partition("Worked tables")[2]


def whole(graph, units=UNITS):
    return f"<plan>\nGo.\n</plan>\n<verbalunits>\n{units}\n</verbalunits>\n<tokengraph>\n{graph}\n</tokengraph>"


def score(reply):
    return syntax_metric(HORSE, read_reply(reply, HORSE.tokens)).score


def each_line(text, pattern):
    return "\n".join(pattern.format(line) for line in text.splitlines())


def markdown(table):
    return "| ID | Other |\n|:--|---|\n" + each_line(table.replace("|", " | "), "| {} |")


def layouts(graph):
    clean = whole(graph)
    return {
        "clean": clean,
        "no plan": clean.partition("</plan>")[2],
        "markdown": clean.replace(UNITS, markdown(UNITS)).replace(graph, markdown(graph)),
        "fences": "```xml\n" + clean.replace(graph, f"```\n{graph}\n```") + "\n```",
        "indented, with Windows line ends": each_line(clean, "    {}\r"),
        "bullets": clean.replace(graph, each_line(graph, "- `{}`")),
        "chatter": f"Sure! a | b <b>here</b>:\n{clean}\nHope that helps with <tokengraph> | bye",
        "thinking": f"<think>\n{DRAFT}\n</think>\n{clean}",
        "thinking with only its closing tag": f"Hmm.\n{DRAFT}\n</think>\n{clean}",
        "tags on the rows' lines": f"<verbalunits>{UNITS}</verbalunits><TokenGraph>{graph}</TokenGraph>",
        "tags never closed": f"<verbalunits>\n{UNITS}\n<tokengraph>\n{graph}",
        "headings": f"### Verbal units\n{markdown(UNITS)}\n\n**tokengraph:**\n{markdown(graph)}",
        "headings of its own": f"## Plan\nGo.\n## 1. Verbal Expressions\n{UNITS}\n\n**Token analysis**\n{graph}",
        "a plan never closed": f"<plan>Go.\n{UNITS}\n\n{graph}",
        "everything in the plan": f"<plan>Go.\n{UNITS}\n\n{graph}</plan>",
        "labels on the rows' lines": f"verbalunits: {UNITS}\n**tokengraph:** {graph}",
        "CDATA": clean.replace(graph, f"<![CDATA[{graph}]]>").replace(UNITS, f"<![CDATA[{UNITS}]]>"),
        "a row quoted afterwards": f"{clean}\nIn <tokengraph>, note:\n{graph.splitlines()[0]}",
        "a draft first, with no tags": f"{UNITS}\n{graph.replace('article', 'aside')}\nOr rather:\n{UNITS}\n{graph}",
        "thinking afterwards": f"{clean}<think>{DRAFT}</think>",
        "bare tables": f"{UNITS}\n\n{graph}",
        "the input echoed first": f"<tokens>\n{HORSE.tokens}\n</tokens>\n{clean}",
        "empty cells spelled out": clean.replace("punctuation", "punctuation|-||null|—|-|-|-"),
        "rows in the plan": clean.replace("Go.", "t0|perhaps|this"),
        "a thought never closed": f"<think>Well.\n{clean}",
        "a thought closed twice": f"<think>Well.</think>{clean}</think>",
        "the worked answer first": f"{WORKED}\n{UNITS}\n{graph}",
        "the worked answer afterwards": f"{clean}<|im_end|><|im_start|>{WORKED}",
        "the graph first": f"{WORKED}\n{graph}\n{UNITS}",
        "a draft with more in it": whole(f"{graph}\nt9_implied|-|implied eimi", f"{UNITS}\nt2|aside|intransitive")
        + clean,
        "a correction": clean.replace("dative", "subject") + f"\nSorry:\n{graph.splitlines()[14]}",
        "a table for each clause": whole(
            graph.replace("\nt4|", "\n\nThe clause:\nt4|").replace("\nt9|", "\nThen:\nt9|")
        ),
        "rows in any order": whole("\n".join(graph.splitlines()[::-1])),
        "a summary": f"{clean}\n|id|word|relation|\n|---|---|---|\n| t13 | δώσω | main verb |\nt8|ἔλαβον|verb|past",
        "a remark on a row": whole(f"{graph}\n- t4|ὃν has two relations\nt4|ὃν|lexical|..."),
        "tabs": clean.replace("|", "\t"),
        "wide bars": clean.replace("|", "｜"),
        "two leading bars": whole(each_line(graph, "||{}")),
        "row numbers": whole("\n".join(f"| {at} | {row} |" for at, row in enumerate(graph.splitlines(), 1))),
        "a numbered list": whole("\n".join(f"{at}. {row}" for at, row in enumerate(graph.splitlines(), 1))),
        "row tags": whole(each_line(graph, "<row>{}</row>"), each_line(UNITS, "<row>{}</row>")),
        "an HTML table": whole(each_line(graph.replace(">", "&gt;").replace("|", "</td><td>"), "<tr><td>{}</td></tr>")),
        "one line": clean.replace("\n", " "),
        "escaped line ends": clean.replace("\n", "\\n"),
        "JSON strings": whole(json.dumps(graph.splitlines(), indent=1), json.dumps(UNITS.splitlines(), indent=1)),
        "JSON strings on one line": whole(json.dumps(graph.splitlines()), json.dumps(UNITS.splitlines())),
        "JSON lists": whole(json.dumps([row.split("|") for row in graph.splitlines()], ensure_ascii=False)),
        "one JSON object": json.dumps({"plan": "Go.", "verbalunits": UNITS, "tokengraph": graph}),
        "DSPy's other markers": f"[[ ## verbalunits ## ]]{UNITS}[[ ## tokengraph ## ]]{graph}[[ ## completed ## ]]",
        "bare numbers": re.sub(r"\bt(\d)", r"\1", clean),
        "counting from one": re.sub(r"\bt(\d+)", lambda match: f"T{int(match[1]) + 1}", clean),
        "labels with hyphens": clean.replace("t o", "t-o").replace("unit verb", "UnitVerb").replace("e a", "e_a"),
        "labels with remarks": clean.replace("dative", "dative (recipient)"),
        "emphasis": clean.replace("|ὁ|", "|_ὁ_|").replace("lexical", "**lexical**"),
        "dictionary entries": clean.replace("|ὁ|", "|ὁ, ἡ, τό|").replace("|σός|", "|σός (your)|"),
        "an elision written out": clean.replace("δ’", "δέ"),
        "lookalike letters": clean.replace("φ", "ϕ").replace("μ", "µ").replace("ξένος", "ξένoς"),
        "a word beside each unit": whole(graph, UNITS.replace("t8|", "t8|ἔλαβον|").replace("t13|", "t13|δώσω|")),
    }


def named(write):
    return whole(*(write([row.cells for row in rows]) for rows in (HORSE.tokengraph, HORSE.verbalunits)))


def in_columns(rows, separator):
    names = sorted(rows[0], key=lambda name: (name != "id", name))
    lines = [names, *([row[name] or "" for name in names] for row in rows)]
    return "\n".join(separator.join(f'"{cell}"' if cell == separator else cell for cell in line) for line in lines)


def each_cell(pattern, joint, around="{}"):
    return lambda rows: "\n".join(
        around.format(joint.join(pattern.format(name, cell) for name, cell in row.items() if cell)) for row in rows
    )


def with_extra_column(name, at=None):
    def write(rows):
        lines = [list(rows[0]), *([cell or "-" for cell in row.values()] for row in rows)]
        for line in lines:
            line.insert(at or len(line), name if line is lines[0] else "subject of t8")
        return "\n".join("|".join(line) for line in lines)

    return write


REPLIES = {
    **{f"{name}, nine columns": reply for name, reply in layouts(NINE_COLUMNS).items()},
    **{f"{name}, label first": reply for name, reply in layouts(LABEL_FIRST).items()},
    "JSON objects": named(lambda rows: json.dumps(rows, indent=1)),
    "Python's dicts": named(repr),
    "XML elements": named(each_cell("<{0}>{1}</{0}>", "\n", "<item>{}</item>")),
    "XML attributes": named(each_cell('{}="{}"', " ", "<token {}/>")),
    "YAML": named(each_cell("{}: {}", "\n  ", "- {}")),
    "a header with another order": named(lambda rows: in_columns(rows, "|")),
    "a tenth column of notes": named(with_extra_column("notes")),
    "a tenth column under any name": named(with_extra_column("why I think so")),
    "a column of glosses in the middle": named(with_extra_column("Gloss", at=2)),
    "notes after the prompt's columns": whole(
        "id|token|tokentype|lemma|relations|unit|notes\n" + re.sub(r"(?m)(unit t\d+)$", r"\1|dative", LABEL_FIRST)
    ),
    "CSV": named(lambda rows: in_columns(rows, ",")),
    "a word beside each id": whole(NINE_COLUMNS.replace("|t2|", "|t2 (ἵππον)|")),
    "the prompt's header": whole(f"id|token|tokentype|lemma|label > head word and its id|unit id\n{LABEL_FIRST}"),
    "a header of its own": whole(f"ID|Word|Type|Lemma|Relation|Unit\n{LABEL_FIRST}"),
    "other arrows": whole(LABEL_FIRST.replace(">", "→", 5).replace(">", "->")),
    "no arrows": whole(LABEL_FIRST.replace(" >", "")),
    "heads by id alone": whole(re.sub(r"> \w+ t", "> t", LABEL_FIRST)),
    "heads by word alone": whole(re.sub(r"(> \w+) t\d+", r"\1", LABEL_FIRST)),
    "heads with the id first": whole(re.sub(r"> (\w+) (t\d+)", r"> \2 (\1)", LABEL_FIRST)),
    "units by id alone": whole(LABEL_FIRST.replace("|unit t", "|t")),
    "a cell for each relation": whole(LABEL_FIRST.replace("; ", "|")),
}


@pytest.mark.parametrize("reply", REPLIES.values(), ids=REPLIES)
def test_layout_changes_nothing(reply):
    assert score(reply) == 1
    assert count_trouble(HORSE.tokens, read_reply(reply, HORSE.tokens)).ill_formed_rows == 0


@pytest.mark.parametrize(
    ("old", "new", "trouble"),
    [
        ("\nt15|", "\nt16|γε|lexical|γε|adverbial > δώσω t13|unit t13\nt15|", (0, 0, 0)),
        ("\nt15|", "\nt14|γε|lexical|γε|adverbial > δώσω t13|unit t13\nt15|", (0, 0, 0)),
        ("dative > δώσω t13", "dative > δώσω t13; subject > δώσω t13", (0, 0, 0)),
        ("ἔλαβον t8|unit t8\nt5", "ἔλαβον t8; subject > ἔλαβον t8|unit t8\nt5", (1, 0, 0)),
        ("dative", "dative or genitive", (1, 0, 0)),
        ("dative > δώσω t13", "dative > ἀδελφῷ t14", (0, 0, 1)),
        ("dative > δώσω t13", "dative > t40", (0, 0, 1)),
        ("t12|σῷ", "t12|ἐμῷ", (0, 1, 0)),
        ("t3|,|punctuation\n", "", (0, 1, 0)),
        ("article > ἵππον t2|unit t13", "t13|article|t2", (0, 1, 0)),
    ],
)
def test_what_is_wrong_costs_and_what_is_ill_formed_is_counted(old, new, trouble):
    reply = whole(LABEL_FIRST.replace(old, new))
    assert 0.8 < score(reply) < 1
    assert count_trouble(HORSE.tokens, read_reply(reply, HORSE.tokens))[1:4] == trouble


@pytest.mark.parametrize(
    "reply", ["", "I cannot read Greek.", "<verbalunits>\n...\n</verbalunits>", str(HORSE.tokens), WORKED]
)
def test_a_reply_with_no_row_for_the_tokens_is_unreadable(reply):
    assert read_reply(reply, HORSE.tokens) is None


ODD_LINES = [
    "|",
    "t1|",
    "</think>",
    "||x",
    "t2||||||||||||y",
    "id|lemma",
    '{"id": "t1", "a": [',
    "t1,a,\r,b",
    "[",
    "t3|>|>|>",
]


@given(
    st.lists(
        st.sampled_from([*whole(LABEL_FIRST).splitlines(), *NINE_COLUMNS.splitlines(), *ODD_LINES])
        | st.text(max_size=8)
    )
)
def test_any_reply_is_unreadable_or_scores_within_bounds(lines):
    answer = read_reply("\n".join(lines), HORSE.tokens)
    assert answer is None or 0 <= syntax_metric(HORSE, answer).score <= 1


def test_a_comma_passed_over_costs_only_its_own_row():
    without = LABEL_FIRST.replace("t3|,|punctuation\n", "")
    counted_on = re.sub(r"t(\d+)", lambda match: f"t{int(match[1]) - (int(match[1]) > 3)}", whole(without))
    assert score(counted_on) == score(whole(without)) > 0.99


@pytest.mark.parametrize(
    ("slug", "unknown_lost_dead"),
    [("grain-runs-out", (0, 2, 0)), ("herald-reads-names", (7, 1, 12)), ("skipper-waits-for-calm", (0, 0, 0))],
)
def test_real_replies_of_smollm3_are_read(slug, unknown_lost_dead):
    tokens = BY_SLUG[slug].tokens
    answer = read_reply((PROJECT / f"tests/fixtures/smollm3_replies/{slug}.txt").read_text(encoding="utf-8"), tokens)
    assert count_trouble(tokens, answer)[1:4] == unknown_lost_dead
