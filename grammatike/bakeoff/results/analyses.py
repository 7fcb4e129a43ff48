"""The files that --analyse writes, which are the user's to edit."""

from collections.abc import Mapping
from itertools import count
from pathlib import Path

from grammatike.bakeoff.digest import digest

from .store import Store, write_atomically


def save_analysis(store: Store, stem: str, contents: Mapping[str, bytes]) -> tuple[list[Path], bool]:
    """The files, one for each suffix, and whether they are numbered because one of the usual names has been edited."""
    ledger = store.folder / "analyses.txt"  # a digest of each file as it was written
    with store.locked():
        written = set(ledger.read_text().split()) if ledger.exists() else set()
        for number in count(1):
            name = stem if number == 1 else f"{stem}-{number}"
            paths = [store.csv_path.with_name(name + suffix) for suffix in contents]
            if all(
                not path.exists() or (path.is_file() and _digest(path, path.read_bytes()) in written) for path in paths
            ):
                break
        written |= {_digest(path, data) for path, data in zip(paths, contents.values(), strict=True)}
        write_atomically(ledger, "\n".join(sorted(written)).encode())
        for path, data in zip(paths, contents.values(), strict=True):
            write_atomically(path, data)
    return paths, number > 1


def _digest(path: Path, data: bytes) -> str:
    return digest([path.name, data.hex()])
