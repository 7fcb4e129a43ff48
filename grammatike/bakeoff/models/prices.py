"""What a teacher charges, by LiteLLM's table."""

import json
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from .route import Price

_TABLE = "litellm/model_prices_and_context_window_backup.json"  # importing LiteLLM would take five seconds and 200 MB


@cache
def listed_price(model: str) -> Price | None:
    """Under its whole name or any shorter one, since a proxy puts prefixes before it and spaces into it."""
    path = Path(str(distribution("litellm").locate_file(_TABLE)))
    table = json.loads(path.read_bytes()) if path.is_file() else {}
    parts = model.split("/")
    for name in ("/".join(parts[start:]) for start in range(len(parts))):
        entry = table.get(name) or table.get(name.lower().replace(" ", "-")) or {}
        if (read := entry.get("input_cost_per_token")) and (written := entry.get("output_cost_per_token")):
            return Price(input=round(read * 1e6, 6), output=round(written * 1e6, 6), source="LiteLLM's table")
    return None
