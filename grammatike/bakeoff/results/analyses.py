"""Where an analysis is written. It replaces an earlier one only if nothing is lost by that."""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from itertools import count
from pathlib import Path

from grammatike.data.drafts import Draft

from ..digest import digest
from .files import write_atomically
from .folder import ResultsFolder
from .ledger import WrittenAnalysis


def write_analysis(
    folder: ResultsFolder,
    name: str,
    contents: Mapping[str, bytes],
    origin: str,
    drafts: Sequence[Draft],
    left_out: Sequence[str] = (),
) -> Path:
    """A file for each suffix. Gives their stem, numbered if need be. `left_out` has the text's other passages."""
    analysed = {digest(it.sentence.passage, 10) for it in drafts if not it.failure}
    missing = {digest(passage, 10) for passage in [*left_out, *(it.sentence.passage for it in drafts)]} - analysed
    new = WrittenAnalysis(origin=origin, sentences=analysed, files={it: _digest(contents[it]) for it in contents})

    def is_free(stem: str) -> bool:
        old = folder.ledger.analysis(stem)
        replaceable = old.files if old and old.origin == origin and not old.sentences & missing else {}
        paths = {suffix: folder.home / f"{stem}{suffix}" for suffix in contents}
        return all(_is_absent_or(path, {new.files[it], replaceable.get(it)}) for it, path in paths.items())

    with folder.locked():
        stem = next(filter(is_free, (f"{name}-{number}" if number > 1 else name for number in count(1))))
        for suffix, data in contents.items():
            write_atomically(folder.home / f"{stem}{suffix}", data)
        old = folder.ledger.analysis(stem)
        new.files = (old.files if old else {}) | new.files  # a redrawing leaves the gold file as it was
        folder.ledger.note_analysis(stem, new)
    return folder.home / stem


def _is_absent_or(path: Path, digests: set[str | None]) -> bool:
    return not path.exists() or (path.is_file() and _digest(path.read_bytes()) in digests)


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()
