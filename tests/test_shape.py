"""The shape that docs/development.md describes."""

import ast
from importlib.util import resolve_name

from .harness import PROJECT

# Each part may import those before it.
LAYERS = ["library", "treebank", "loose", "models", "results", "running", "show"]


def layer_of(module):
    _, package, part, *_ = [*module.split("."), "", ""]
    if package == "bakeoff":
        return LAYERS.index(part if part in LAYERS else "loose")
    return LAYERS.index("treebank" if package == "treebank" else "library")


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


def test_the_script_is_short_and_few_modules_lie_loose():
    assert len((PROJECT / "model_bakeoff.py").read_bytes().splitlines()) < 450
    assert len(list(PROJECT.glob("grammatike/bakeoff/[a-z]*.py"))) <= 6
