"""A large treebank's conversion, kept in the user's cache until its files or the rules change."""

import pickle
import tempfile
from contextlib import suppress
from hashlib import file_digest, sha256
from importlib.metadata import version
from pathlib import Path

from .conversion import Conversion, convert_treebank
from .xml_files import find_files

_FEWEST_WORTH_KEEPING = 200  # sentences, which take half a second
_LIBRARY = Path(__file__).parent.parent


def cache_home() -> Path:
    import pooch  # a fifth of a second, which only treebanks need

    return Path(pooch.os_cache("grammatike"))


def converted(path: Path) -> Conversion:
    """As `convert_treebank`. If the cache cannot be read or written, it only takes longer."""
    kept = cache_home() / "conversions" / sha256(bytes(path.resolve())).hexdigest()[:16]
    try:
        state = _state_of(path)
    except OSError:
        return convert_treebank(path)  # which says what is wrong
    with suppress(OSError, EOFError, pickle.UnpicklingError), kept.open("rb") as file:
        if file.read(len(state)) == state:
            return pickle.load(file)
    conversion = convert_treebank(path)
    if len(conversion.examples) >= _FEWEST_WORTH_KEEPING:
        with suppress(OSError):
            kept.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=kept.parent, delete=False) as draft:
                draft.write(state + pickle.dumps(conversion))
            Path(draft.name).replace(kept)
    return conversion


def _state_of(path: Path) -> bytes:
    """A digest of all that the conversion depends on."""
    state = sha256(f"{version('dspy')} {version('pydantic')}".encode())
    rules = [("", file) for pattern in ("*.py", "data/*.py", "treebank/*") for file in sorted(_LIBRARY.glob(pattern))]
    for name, file in [*rules, *find_files(path)]:
        if file.is_file():
            with file.open("rb") as content:
                state.update(ascii(name).encode() + file_digest(content, "sha256").digest())
    return state.digest()
