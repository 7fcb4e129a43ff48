"""Passages, tables, replies and gold files."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grammatike import GOLD_EXAMPLES, TokenAnalysis, syntax_metric, tokenize
from grammatike.data.gold_file import read_gold, write_gold
from grammatike.inputs import InputError, read_text
from grammatike.replies import read_reply
from grammatike.spelling import letters
from grammatike.tables import read_table, write_table

from .fixtures.gold_examples import BY_SLUG

GOLD = BY_SLUG["horse-from-a-guest"]
UNITS, GRAPH = str(GOLD.verbalunits), str(GOLD.tokengraph)
CLEAN = f"<plan>\nGo.\n</plan>\n<verbalunits>\n{UNITS}\n</verbalunits>\n<tokengraph>\n{GRAPH}\n</tokengraph>"
DRAFT = "<verbalunits>\nt0|aside|intransitive\n</verbalunits>\n<tokengraph>\nt0|x|numeral\n</tokengraph>"


@pytest.mark.parametrize(
    ("passage", "texts"),
    [
        ("ἀλλ’ οὐ, φησίν·", "ἀλλ’ οὐ , φησίν ·"),
        ("δ᾽ἐγώ δ' δʼ", "δ᾽ἐγώ δ' δʼ"),
        ("«κἀγώ»;", "« κἀγώ » ;"),
        ("εἴπερ Ὅπερ ἐπειδήπερ ὧνπερ", "εἴ περ Ὅ περ ἐπειδή περ ὧν περ"),
        ("ὥσπερ καίπερ ὑπέρ ἤπερ", "ὥσπερ καίπερ ὑπέρ ἤπερ"),
        ("ιβ\u0374 12 ͵α\u02b9.", "ιβ\u02b9 12 ͵α\u02b9 ."),
        (unicodedata.normalize("NFD", "ᾧπερ  ᾄδω|νῦν"), "ᾧ περ ᾄδω νῦν"),
    ],
)
def test_tokenize(passage, texts):
    assert [token.text for token in tokenize(passage)] == texts.split()


@given(st.text("αβεἰἴπρςὅ ,.·’|\n12-", max_size=40))
def test_tokenize_loses_no_letter_and_numbers_in_order(passage):
    tokens = tokenize(passage)
    assert letters("".join(token.text for token in tokens)) == letters(passage)
    assert [token.id for token in tokens] == [f"t{index}" for index in range(len(tokens))]


cells = st.none() | st.text("αβγt01", min_size=1, max_size=4)
rows = st.builds(TokenAnalysis, **dict.fromkeys(TokenAnalysis.model_fields, cells) | {"id": st.just("t1")})


@given(st.lists(rows, max_size=6), st.sampled_from(["|", " | "]))
def test_tables_survive_writing_and_reading(table, separator):
    assert read_table(TokenAnalysis, write_table(table, separator)) == table


def each_line(text, pattern):
    return "\n".join(pattern.format(line) for line in text.splitlines())


def markdown(table):
    return "| ID | Other |\n|:--|---|\n" + each_line(table.replace("|", " | "), "| {} |")


DRESSES = {
    "clean": CLEAN,
    "no plan": CLEAN.partition("</plan>")[2],
    "markdown": CLEAN.replace(UNITS, markdown(UNITS)).replace(GRAPH, markdown(GRAPH)),
    "fences": "```xml\n" + CLEAN.replace(GRAPH, f"```\n{GRAPH}\n```") + "\n```",
    "indented, with Windows line ends": each_line(CLEAN, "    {}\r"),
    "bullets": CLEAN.replace(GRAPH, each_line(GRAPH, "- `{}`")),
    "chatter": f"Sure! a | b <b>here</b>:\n{CLEAN}\nHope that helps with <tokengraph> | bye",
    "thinking": f"<think>\n{DRAFT}\n</think>\n{CLEAN}",
    "thinking with only its closing tag": f"Hmm.\n{DRAFT}\n</think>\n{CLEAN}",
    "tags on the rows' lines": f"<verbalunits>{UNITS}</verbalunits><TokenGraph>{GRAPH}</TokenGraph>",
    "tags never closed": f"<verbalunits>\n{UNITS}\n<tokengraph>\n{GRAPH}",
    "headings": f"### Verbal units\n{markdown(UNITS)}\n\n**tokengraph:**\n{markdown(GRAPH)}",
    "headings of its own": f"## Plan\nGo.\n## 1. Verbal Expressions\n{UNITS}\n\n**Token analysis**\n{GRAPH}",
    "a plan never closed": f"<plan>Go.\n{UNITS}\n\n{GRAPH}",
    "everything in the plan": f"<plan>Go.\n{UNITS}\n\n{GRAPH}</plan>",
    "labels on the rows' lines": f"verbalunits: {UNITS}\n**tokengraph:** {GRAPH}",
    "CDATA": CLEAN.replace(GRAPH, f"<![CDATA[{GRAPH}]]>").replace(UNITS, f"<![CDATA[{UNITS}]]>"),
    "a row quoted afterwards": f"{CLEAN}\nIn <tokengraph>, note:\n{GRAPH.splitlines()[0]}",
    "a draft first, with no tags": f"{UNITS}\n{GRAPH.replace('article', 'aside')}\nOr rather:\n{UNITS}\n{GRAPH}",
    "thinking afterwards": f"{CLEAN}<think>{DRAFT}</think>",
    "bare tables": f"{UNITS}\n\n{GRAPH}",
    "the input echoed first": f"<tokens>\n{GOLD.tokens}\n</tokens>\n{CLEAN}",
    "empty cells spelled out": CLEAN.replace("punctuation", "punctuation|-||null|—|-|-|-"),
    "rows in the plan": CLEAN.replace("Go.", "t0|perhaps|this"),
}


@pytest.mark.parametrize("reply", DRESSES.values(), ids=DRESSES)
def test_dress_changes_nothing(reply):
    assert syntax_metric(GOLD, read_reply(reply)).score == 1


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot read Greek.",
        "<verbalunits>\n...\n</verbalunits>",
        f"<think>\n{CLEAN}",
        f"{CLEAN}</think>",
        str(GOLD.tokens),
    ],
)
def test_reply_without_a_table_is_unreadable(reply):
    assert read_reply(reply) is None


@given(
    st.lists(
        st.sampled_from([*CLEAN.splitlines(), "|", "t1|", "</think>", "||x", "t2||||||||||||y"]) | st.text(max_size=8)
    )
)
def test_any_reply_is_unreadable_or_scores_within_bounds(lines):
    answer = read_reply("\n".join(lines))
    assert answer is None or 0 <= syntax_metric(GOLD, answer).score <= 1


GOLD_TEXT = write_gold([GOLD])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", " \r\n", "\r"])
def test_gold_file_reads_the_same_however_it_was_saved(tmp_path, encoding, line_end):
    path = tmp_path / "gold.txt"
    path.write_bytes(unicodedata.normalize("NFD", write_gold(GOLD_EXAMPLES)).replace("\n", line_end).encode(encoding))
    assert read_gold(read_text(path, 1), "gold.txt") == GOLD_EXAMPLES


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("t13 | sentence connector", "t13 | conector", "line 11: δ’ .t1. has the unknown relation 'conector'"),
        ("t13 | t2 | article", "t13 | t22 | article", "line 10: τὸν .t0. points to 't22'"),
        ("t0 | τὸν", "t0 | τὴν", "line 10: τὴν .t0. should be the token τὸν"),
        ("t8 | dependent", "t8 | depends", "line 7: .*unknown type 'depends'"),
        ("t3 | , | punctuation\n", "", "line 3: , .t3. has no row"),
        ("passage:", "pasage:", "line 5: 'pasage:' is no key; the nearest is 'passage:'"),
        ("slug: horse-from-a-guest\n", "", "line 3: 'construction:' needs a 'slug:' line"),
        ("format: 1", "format: 2", "line 1: this release reads format 1"),
        ("format: 1", GOLD_TEXT, "is used twice"),
        (GOLD_TEXT, "# nothing", "holds no example"),
    ],
)
def test_a_mistake_in_a_gold_file_is_reported_with_its_line(old, new, complaint):
    with pytest.raises(InputError, match=complaint):
        read_gold(GOLD_TEXT.replace(old, new, 1), "mine.txt")


@given(st.data())
def test_a_damaged_gold_file_is_read_or_refused(data):
    lines = GOLD_TEXT.splitlines()
    at = data.draw(st.integers(0, len(lines) - 1))
    lines[at] = lines[at][: data.draw(st.integers(0, 40))] + data.draw(st.text("|t1: x", max_size=4))
    try:
        assert len(read_gold("\n".join(lines), "mine.txt")) == 1
    except InputError as error:
        assert str(error).startswith("mine.txt, line ")


def test_every_mistake_in_a_gold_file_is_reported_at_once():
    first, second = write_gold(GOLD_EXAMPLES[-2:]).split("slug:")[1:]
    text = "slug:" + first.replace("| lexical", "| lexcal", 1).replace("unit verb", "unitverb", 1) + "stray\n"
    with pytest.raises(InputError) as error:
        read_gold(f"{text}slug:{second.replace('t1 | ', 't1 | ξ', 1)}", "mine.txt")
    wanted = "the nearest is 'lexical'", "the nearest is 'unit verb'", "expected a table row", "should be the token"
    assert [words for words in wanted if words not in str(error.value)] == []
    assert f"are: t0 {GOLD_EXAMPLES[-1].tokens[0].text}, t1 " in str(error.value)


def test_a_file_in_a_code_page_is_refused_with_its_line(tmp_path):
    (tmp_path / "gold.txt").write_bytes("#\n# λόγος".encode("cp1253"))
    with pytest.raises(InputError, match=r"line 2: .* UTF-8"):
        read_text(tmp_path / "gold.txt", 1)


def test_a_file_past_the_limit_is_refused(tmp_path):
    (tmp_path / "big").write_bytes(b"#" * 1_000_001)
    with pytest.raises(InputError, match="over the limit of 1 MB"):
        read_text(tmp_path / "big", 1)
