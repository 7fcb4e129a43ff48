"""Writing a file whole or not at all, under a safe name."""

import os
import re
import shutil
from pathlib import Path


def write_atomically(path: Path, data: bytes) -> None:
    """Call it under the folder's lock, or for a name that no other process writes."""
    path = path.resolve()  # through a link, not over it
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def file_name(label: str) -> str:
    """Distinct labels get distinct names, with no separator in them."""
    escaped = label.encode(errors="backslashreplace").decode()
    return re.sub(r"[^\w.+-]", lambda match: "".join(f"%{byte:02X}" for byte in match[0].encode()), escaped)
