"""The results file, as people save it."""

import csv
import io
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grammatike.bakeoff.results.csv_file import COLUMNS, ResultsTable, parse_results, read_results
from grammatike.bakeoff.results.files import write_atomically
from grammatike.bakeoff.results.spreadsheet import as_text, with_point
from grammatike.inputs import InputError
from model_bakeoff import STAGES

from .harness import BASELINE, PROJECT
from .personas import perfect

HEADER = [*COLUMNS, "Remarks"]
ROWS = [
    ["phi-4-mini", "ollama", "ollama_chat/phi4-mini:3.8b", "", "", "skipped", *[""] * 10, "no server", ""],
    [
        *("qwen-8b", "ollama", "ollama_chat/qwen2.5:7b", "Alibaba Qwen", "~7B", "baseline", "10"),
        *("0.3125", "0.05", "1.000", "0.6", "0.2", "0.3", "1312.125", "10", "0.002", "", 'café; "lent", 1,5\nà voir'),
    ],
]
TITLE = ["Winter, first round"]


def saved(rows, delimiter=",", encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def with_commas(rows):
    return [[cell.replace(".", ",") if 6 <= index < 16 else cell for index, cell in enumerate(row)] for row in rows]


WAYS = {
    "clean": saved([HEADER, *ROWS]),
    "byte-order mark": saved([HEADER, *ROWS], encoding="utf-8-sig"),
    "UTF-16 with tabs": saved([[name.title() for name in HEADER], *ROWS], "\t", "utf-16"),
    "semicolons and decimal commas": saved([HEADER, *with_commas(ROWS)], ";"),
    "quoted decimal commas": saved([HEADER, *with_commas(ROWS)], quoting=csv.QUOTE_ALL),
    "Excel's hint": b"sep=;\r\n" + saved([HEADER, *ROWS], ";"),
    "old Mac line ends": saved([HEADER, *ROWS], lineterminator="\r", quoting=csv.QUOTE_ALL),
    "columns reversed": saved([row[::-1] for row in [HEADER, *ROWS]]),
    "empty rows and columns": saved([[*HEADER, "", ""], [], ROWS[0], [""] * 20, ROWS[1]]),
}


def merged(path, cells):
    table = read_results(path)
    table.merge(cells)
    return list(
        csv.reader(io.StringIO(table.to_bytes(["phi-4-mini", "qwen-8b"], STAGES).decode("utf-8-sig"), newline=""))
    )


@pytest.mark.parametrize("content", WAYS.values(), ids=WAYS)
def test_every_way_of_saving_merges_whole(tmp_path, content):
    (tmp_path / "r.csv").write_bytes(content)
    new = {"label": "new", "provider": "ollama", "stage": "gepa", "mean": "0.5000"}
    assert merged(tmp_path / "r.csv", new) == [HEADER, *ROWS, [new.get(name, "") for name in HEADER]]
    assert read_results(tmp_path / "r.csv").find(("qwen-8b", "ollama", "baseline")).mean == 0.3125


@pytest.mark.parametrize(
    ("mark", "note"),
    [
        (b"", "αργό".encode("cp1253")),
        (b"", "déjà".encode("cp1252")),
        (b"", "déjà".encode("mac_roman")),
        (b"", "ἀργόν".encode() + b"\xe9"),
        (b"\xef\xbb\xbf", "ἀργόν".encode() + b"\xe9"),
    ],
)
def test_a_note_comes_back_byte_for_byte(bakeoff, mark, note):
    bakeoff.csv.write_bytes(mark + saved([HEADER, [*ROWS[0][:-2], "NOTE", "NOTE"]]).replace(b"NOTE", note))
    bakeoff.run(BASELINE)
    assert bakeoff.csv.read_bytes().startswith(mark + b"label,")
    assert b",%s,%s\r\n" % (note, note) in bakeoff.csv.read_bytes()


@pytest.mark.parametrize("header", [HEADER, [name.title() for name in HEADER]])
def test_a_family_a_tier_and_a_column_named_like_ours_are_the_users(tmp_path, header):
    (tmp_path / "r.csv").write_bytes(saved([["Model", *header], ["my name for it", *ROWS[1]]]))
    new = {
        "label": "qwen-8b",
        "provider": "ollama",
        "model": ROWS[1][2],
        "stage": "baseline",
        "tier": "~8B",
        "mean": "1",
    }
    header, row = merged(tmp_path / "r.csv", new)
    assert (header[2], row[2:5], header[17], row[17]) == (
        "model",
        ROWS[1][2:5],
        "Model",
        "my name for it",
    )


def test_formulas_follow_their_rows_and_columns(tmp_path):
    formulas = ["=I3*100", '=IF($I$5>I3,"I3",LOG10(Other!I3))']
    rows = [["Mine", *HEADER], [formulas[0], *ROWS[1]], [], [formulas[1], *ROWS[0]], ["=AVERAGE(I3:I5)+SUM(I:I)+A1"]]
    (tmp_path / "r.csv").write_bytes(saved([TITLE, *rows]))
    lines = merged(tmp_path / "r.csv", {"label": "new", "provider": "ollama", "stage": "gepa", "mean": "0.5000"})
    assert [(line[0], line[17]) for line in lines[2:]] == [
        ("phi-4-mini", '=IF($H$3>H4,"I3",LOG10(Other!I3))'),
        ("qwen-8b", "=H4*100"),
        ("new", ""),
        ("", "=AVERAGE(H3:H5)+SUM(H:H)+A1"),
    ]


def test_a_read_only_file_and_a_workbooks_name_are_refused(bakeoff, server):
    bakeoff.csv.write_bytes(WAYS["clean"])
    bakeoff.csv.chmod(0o444)
    assert "is read-only" in bakeoff.run(BASELINE, status=2)
    assert "Give --out new.csv" in bakeoff.run(f"{BASELINE} --out new.xlsx", status=2)
    assert (bakeoff.csv.read_bytes(), server.requests, list(bakeoff.folder.glob("new*"))) == (WAYS["clean"], [], [])


def test_a_file_really_saved_by_libreoffice_merges_whole():
    table = read_results(PROJECT / "tests/fixtures/saved_by_libreoffice.csv")
    assert (table.titles[0], table.own_columns) == (TITLE, ["Remarks"])
    assert [(row.mean, row["elapsed_s"], row.own_cells) for row in table.rows] == [
        (None, "", [""]),
        (0.3125, "1312.125", [ROWS[1][-1].encode("cp1252").decode(errors="surrogateescape")]),
    ]


def test_titles_notes_and_the_users_own_rows_survive_a_replaced_row(tmp_path):
    own_row = ["Average", *[""] * 6, "=AVERAGE(H3:H4)", *[""] * 10]
    (tmp_path / "r.csv").write_bytes(saved([TITLE, [], HEADER, own_row, *ROWS[::-1]]))
    lines = merged(
        tmp_path / "r.csv", {"label": "qwen-8b", "provider": "ollama", "stage": "baseline", "mean": "0.9000"}
    )
    assert [line[0] for line in lines] == [TITLE[0], "", "label", "phi-4-mini", "qwen-8b", "Average"]
    assert (lines[4][7], lines[4][-1], lines[5]) == ("0.9000", ROWS[1][-1], own_row)


@pytest.mark.parametrize(
    ("cell", "decimal_comma", "expected"),
    [
        ("1.234,5", True, "1234.5"),
        ("1,234.5", False, "1234.5"),
        ("1\u202f234,5", True, "1234.5"),
        ("1,234", False, "1234"),
        ("1,234", True, "1.234"),
        ("0,125", False, "0.125"),
        ("4,2E-05", True, "4.2E-05"),
        ("41,25 %", True, "41.25%"),
        ("1,2,3", True, "1,2,3"),
        ("about 0,5", True, "about 0,5"),
    ],
)
def test_numbers(cell, decimal_comma, expected):
    assert with_point(cell, decimal_comma) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"name,age\nx,1\n", "no header row"),
        (b"PK\x03\x04\x14\x00[Content_Types].xml", "a workbook"),
        (saved([HEADER]) + b'a,"b\nc,d\n', "line 2 has a quotation mark"),
        (b"x" * 10_000_001, "over the limit of 10 MB"),
    ],
    ids=["other columns", "workbook", "stray quote", "too large"],
)
def test_a_file_that_cannot_be_understood_is_left_alone_before_any_request(bakeoff, server, content, cause):
    bakeoff.csv.write_bytes(content)
    assert cause in bakeoff.run(BASELINE, status=2)
    assert (bakeoff.csv.read_bytes(), server.requests) == (content, [])


def test_a_stage_that_cannot_be_merged_is_kept_for_the_next_run(bakeoff, server):
    def spoil_the_file(request):
        bakeoff.csv.write_text("being edited")
        return perfect(request)

    server.respond = spoil_the_file
    assert "Finished stages are kept" in bakeoff.run(BASELINE, status=1)
    bakeoff.csv.write_bytes(WAYS["clean"])
    bakeoff.run("--report")
    assert [row["mean"] for row in bakeoff.rows()] == ["", "1.0000", "0.3125"]
    assert len(server.requests) == 10


def test_a_locked_file_keeps_its_content_and_leaves_no_draft(tmp_path, monkeypatch):
    def locked(*_):
        raise PermissionError("in use by another process")

    (tmp_path / "r.csv").write_text("old")
    monkeypatch.setattr(os, "replace", locked)
    with pytest.raises(PermissionError):
        write_atomically(tmp_path / "r.csv", b"new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_the_byte_order_mark_comes_only_with_non_ascii_text():
    table = ResultsTable()
    assert table.to_bytes([], []).startswith(b"label,")
    table.merge({"label": "ἀρετή", "provider": "ollama", "stage": "gepa"})
    assert table.to_bytes([], []).startswith(b"\xef\xbb\xbflabel,")


@pytest.mark.parametrize("cell", ["=1+1", "+x", "-x", "@x", "\t=x", " =x", "a;=x", "a\r\n;@x"])
def test_no_cell_can_start_a_formula(cell):
    assert not any(part.strip().startswith(tuple("=+-@")) for part in as_text(cell).split(";"))


labels = st.text("ab=;,\"'ω -", min_size=1, max_size=4).map(str.strip).filter(lambda label: label and "'" not in label)


@given(st.lists(st.tuples(labels, st.sampled_from(list(STAGES)), st.none() | st.floats(0, 1)), max_size=12))
def test_merging_keeps_the_last_scores_of_every_row_and_settles(updates):
    text, expected = "", {}
    for label, stage, mean in updates:
        table = parse_results(text)
        outcome = {"error": "down"} if mean is None else {"mean": f"{mean:.4f}"}
        table.merge({"label": label, "provider": "ollama", "stage": stage} | outcome)
        text = table.to_bytes(["b", "a"], STAGES).decode("utf-8-sig")
        key = label, "ollama", stage
        expected[key] = outcome.get("mean") or expected.get(key, "")
    table = parse_results(text)
    assert sorted((row.key, row["mean"]) for row in table.rows) == sorted(expected.items())
    assert not updates or table.to_bytes(["b", "a"], STAGES).decode("utf-8-sig") == text


@given(st.binary(max_size=60))
def test_any_bytes_are_read_or_refused(tmp_path_factory, junk):
    path = tmp_path_factory.getbasetemp() / "junk.csv"
    path.write_bytes(saved([HEADER, ROWS[0]]) + junk)
    try:
        assert read_results(path).rows[0]["error"] == "no server"
    except InputError as error:
        assert "left untouched" in str(error)
