"""Short, stable names for data."""

import hashlib
import json
from typing import Any


def digest(value: Any, length: int = 32) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]
