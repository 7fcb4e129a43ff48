"""Reading the files that users bring, and refusing the ones that cannot be used."""

from pathlib import Path

from bs4 import UnicodeDammit


class InputError(ValueError):
    """Something the user supplied cannot be used. The message names the cause and the remedy."""


def read_bytes(path: Path, limit_mb: int) -> bytes:
    limit = limit_mb * 1_000_000
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Check its name and permissions.") from error
    if len(data) > limit:
        raise InputError(f"{path} is over the limit of {limit_mb} MB. Check that it is the right file, or split it.")
    return data


def read_text(path: Path, limit_mb: int) -> str:
    """The text of a file saved as UTF-8, UTF-16 with a byte-order mark, or Windows-1252."""
    data = read_bytes(path, limit_mb)
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or "" if data else ""
