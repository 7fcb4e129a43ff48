"""Reading the files that users bring, and refusing the ones that cannot be used."""

import codecs
from pathlib import Path


class InputError(ValueError):
    """Something the user supplied cannot be used. The message names the cause and the remedy."""


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"{path} cannot be read ({error.strerror}). Check its name and permissions.")


def read_bytes(path: Path, limit_mb: int) -> bytes:
    limit = limit_mb * 1_000_000
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise unreadable(path, error) from error
    if len(data) > limit:
        raise InputError(f"{path} is over the limit of {limit_mb} MB. Check that it is the right file, or split it.")
    return data


def read_text(path: Path, limit_mb: int, errors: str = "strict") -> str:
    return decoded(read_bytes(path, limit_mb), path, errors)


def decoded(data: bytes, path: Path, errors: str) -> str:
    """UTF-8, or UTF-16 with a byte-order mark. No code page is guessed: "surrogateescape" carries its bytes along."""
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        return data.decode(encoding, errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not Unicode text. Save it as plain text, in UTF-8.") from None
