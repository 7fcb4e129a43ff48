"""The shape that docs/development.md describes."""

import ast
from importlib.util import resolve_name

from .fixtures.made_up_sentences import made_up_sentences
from .harness import ONE, PROJECT

# Each part may import those before it.
LAYERS = ["library", "texts", "treebank", "loose", "models", "results", "decision", "running", "show", "commands"]


def layer_of(module):
    _, package, part, *_ = [*module.split("."), "", ""]
    if package == "bakeoff":
        return LAYERS.index(part if part in LAYERS else "loose")
    return LAYERS.index(package if package in ("texts", "treebank") else "library")


def test_imports_point_one_way():
    backward = []
    for path in PROJECT.glob("grammatike/**/[a-z]*.py"):  # an __init__ only gathers public names
        module = ".".join(path.relative_to(PROJECT).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                target = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
                if target.startswith("grammatike") and layer_of(target) > layer_of(module):
                    backward.append((module, target))
    assert backward == []


def test_the_scripts_own_stage_program_and_metric_are_the_ones_used(bakeoff, server):
    bakeoff.edit_a_copy('"bootstrap": bootstrap_stage}', '"bootstrap": bootstrap_stage, "again": baseline_stage}')
    bakeoff.edit_a_copy("with_instructions(instructions)", "with_instructions(instructions + ' Take care.')")
    halved = "lambda *given: (it := syntax_metric(*given)).copy(score=it.score / 2)"
    bakeoff.edit_a_copy("metric=syntax_metric)", f"metric={halved})")
    bakeoff.write_sentences(made_up_sentences(3))
    bakeoff.run(f"{ONE} --stages again baseline")
    output = bakeoff.run(f"{ONE} --stages again --confirm mine.txt")
    assert [(row["stage"], row["mean"]) for row in bakeoff.rows()] == [("baseline", "0.5000"), ("again", "0.5000")]
    assert output.grid["llama-3.1-8b"]["again"].startswith("0.500") and bakeoff.confirmed()[0]["mean"] == "0.5000"
    assert all("Take care." in request.text for request in server.requests)
    assert "huggingface, again" in bakeoff.report.read_text(encoding="utf-8")
