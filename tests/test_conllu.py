"""CoNLL-U, judged by the field's own tools."""

import subprocess
import sys
from pathlib import Path

import conllu
import pytest
from udapi import Document

from grammatike import GOLD_EXAMPLES
from grammatike.data.conllu_file import as_conllu
from grammatike.data.drafts import draft_of_gold

from .fixtures.careless import careless_drafts


def ud_tool(name, *arguments):
    command = [Path(sys.executable).with_name(name), *arguments]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("drafts", [list(map(draft_of_gold, GOLD_EXAMPLES)), careless_drafts()], ids=["gold", "wild"])
def test_whatever_was_written_passes_level_2_and_can_be_scored(drafts, tmp_path):
    path = tmp_path / "trees.conllu"
    path.write_bytes(as_conllu(drafts).encode())
    ud_tool("udvalidate", "--lang", "grc", "--level", "2", path)
    assert "LAS F1 Score: 100.00" in ud_tool("udeval", path, path)
    document = Document()
    document.from_conllu_string(path.read_text(encoding="utf-8"))
    assert [tree.compute_text() for tree in document.trees] == [it.sentence.passage for it in drafts]


def test_an_implied_verb_is_an_empty_node_and_what_stands_in_for_it_is_marked():
    example = next(it for it in GOLD_EXAMPLES if any(row.tokentype == "implied eimi" for row in it.tokengraph))
    (words,) = conllu.parse(as_conllu([draft_of_gold(example)]))
    empty = next(word for word in words if word["misc"]["TokenType"] == "implied_eimi")
    predicate = next(word for word in words if ("dep:predicate", empty["id"]) in word["deps"])
    subject = next(word for word in words if ("dep:subject", empty["id"]) in word["deps"])
    assert (empty["id"][1], empty["head"], subject["head"], subject["deprel"]) == (".", None, predicate["id"], "dep")
    assert (subject["misc"]["Relation"], subject["misc"]["FormatOnly"]) == ("subject", "Yes")
    assert not any("FormatOnly" in word["misc"] for word in words if str(word["deprel"]).startswith("dep:"))
