"""What a teacher charges, and how much it may write, by LiteLLM's table."""

import json
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from .route import Price

_TABLE = "litellm/model_prices_and_context_window_backup.json"  # importing LiteLLM would take five seconds and 200 MB
_RATES = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cache_read": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
}


def listed_price(model: str) -> Price | None:
    entry = _entry(model)
    rates = {name: round(entry[key] * 1e6, 6) for name, key in _RATES.items() if entry.get(key)}
    return Price(**rates, source="LiteLLM's table") if entry else None


def listed_output_limit(model: str) -> int | None:
    return _entry(model).get("max_output_tokens")


@cache
def _entry(model: str) -> dict[str, Any]:
    """Under its whole name or any shorter one, since a proxy puts prefixes before it and spaces into it."""
    path = Path(str(distribution("litellm").locate_file(_TABLE)))
    table = json.loads(path.read_bytes()) if path.is_file() else {}
    parts = model.split("/")
    for name in ("/".join(parts[start:]) for start in range(len(parts))):
        entry = table.get(name) or table.get(name.lower().replace(" ", "-")) or {}
        if entry.get(_RATES["input"]) and entry.get(_RATES["output"]):
            return entry
    return {}
