"""A template made into one offline file, whose only scripts are our own."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from grammatike.bakeoff.show.console import harmless

_TEMPLATES = Environment(
    loader=PackageLoader(__package__, "."), autoescape=True, trim_blocks=True, undefined=StrictUndefined
)
_TEMPLATES.filters["harmless"] = harmless
_TEMPLATES.policies["json.dumps_kwargs"] = {"ensure_ascii": False}


class Document:
    def __init__(self, script: str, *templates: str) -> None:
        """The first template is the page. Those that it includes are compiled now too, to keep writing quick."""
        self._template, *_ = map(_TEMPLATES.get_template, (*templates, "base.html", "report.css"))
        self._script = "".join(files(__package__).joinpath(name).read_text("utf-8") for name in ("tree.js", script))
        self._hash = base64.b64encode(hashlib.sha256(self._script.encode()).digest()).decode()

    def render(self, **values: Any) -> bytes:
        parts = self._template.generate(script=Markup(self._script), script_hash=self._hash, **values)
        return b"".join(part.encode(errors="replace") for part in parts)  # a model can write half a character
