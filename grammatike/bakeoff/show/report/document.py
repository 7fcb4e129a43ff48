"""A template made into one offline file, whose only scripts are our own, and analyses in the form that they draw."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from grammatike import TokenAnalysis, VerbalExpression
from grammatike.scheme import Analysis

from ..console import harmless

TEMPLATES = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
TEMPLATES.trim_blocks = True
TEMPLATES.filters["harmless"] = harmless
TEMPLATES.policies["json.dumps_kwargs"] = {"ensure_ascii": False}


def render(template: str, scripts: Sequence[str], **values: Any) -> bytes:
    code = "".join(files(__package__).joinpath(name).read_text("utf-8") for name in scripts)
    code_hash = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    parts = TEMPLATES.get_template(template).generate(script=Markup(code), script_hash=code_hash, **values)
    return b"".join(part.encode(errors="replace") for part in parts)  # a model can write half a character


def tree(rows: Iterable[tuple[str | None, TokenAnalysis]], units: Iterable[VerbalExpression]) -> dict[str, Any]:
    """Each row comes with its place: the id of the word that it stands under, or None if it is invented."""
    words = [(place, *row.cells.values()) for place, row in rows]
    return {"words": words, "units": [tuple(unit.cells.values()) for unit in units]}


def own_tree(analysis: Analysis) -> dict[str, Any]:
    return tree(((row.id, row) for row in analysis.tokengraph), analysis.verbalunits)
