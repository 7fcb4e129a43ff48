"""Writing a file whole or not at all, under a safe name, and never over one that the user has edited."""

import os
import re
import shutil
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from ..digest import digest


def write_atomically(path: Path, data: bytes) -> None:
    """Call it under the store's lock, or for a name that no other process writes."""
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


def write_unless_edited(stem: Path, contents: Mapping[str, bytes], ledger: Path) -> Path:
    """A file for each suffix. Gives their stem, numbered if need be. `ledger` has a digest of each as written."""
    written = set(ledger.read_text().split()) if ledger.exists() else set()

    def is_free(path: Path) -> bool:
        return not path.exists() or (path.is_file() and _digest(path.name, path.read_bytes()) in written)

    stems = (Path(f"{stem}-{number}") if number > 1 else stem for number in count(1))
    free = next(it for it in stems if all(is_free(Path(f"{it}{suffix}")) for suffix in contents))
    written |= {_digest(free.name + suffix, data) for suffix, data in contents.items()}
    write_atomically(ledger, "\n".join(sorted(written)).encode())
    for suffix, data in contents.items():
        write_atomically(Path(f"{free}{suffix}"), data)
    return free


def _digest(name: str, data: bytes) -> str:
    return digest([name, data.hex()])
