"""Passages, tables and gold files."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grammatike import GOLD_EXAMPLES, TokenAnalysis, syntax_metric, tokenize
from grammatike.data.gold_file import read_gold, write_gold
from grammatike.inputs import InputError, read_text
from grammatike.scheme import Analysis
from grammatike.spelling import letters
from grammatike.tables import TokenGraph, read_table, write_table

from .fixtures.gold_examples import HORSE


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
rows = st.builds(TokenAnalysis, **dict.fromkeys(TokenAnalysis.columns(), cells) | {"id": st.just("t1")})


@given(st.lists(rows, max_size=6), st.sampled_from(["|", " | "]))
def test_tables_survive_writing_and_reading(table, separator):
    assert read_table(TokenAnalysis, write_table(table, separator)) == table


GOLD_TEXT = write_gold([HORSE])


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
        ("format: 1", "format: 3", "line 1: this release reads formats 1 and 2"),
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


@pytest.mark.parametrize("example", GOLD_EXAMPLES, ids=lambda example: example.slug)
def test_a_table_as_shown_is_read_back(example):
    shown = TokenGraph(str(example.tokengraph))
    assert syntax_metric(example, Analysis(example.verbalunits, shown)).score == 1


def test_a_file_in_a_code_page_is_refused_with_its_line(tmp_path):
    (tmp_path / "gold.txt").write_bytes("#\n# λόγος".encode("cp1253"))
    with pytest.raises(InputError, match=r"line 2: .* UTF-8"):
        read_text(tmp_path / "gold.txt", 1)


def test_a_file_past_the_limit_is_refused(tmp_path):
    (tmp_path / "big").write_bytes(b"#" * 1_000_001)
    with pytest.raises(InputError, match="over the limit of 1 MB"):
        read_text(tmp_path / "big", 1)
