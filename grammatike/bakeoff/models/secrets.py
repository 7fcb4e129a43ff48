"""Keeping credentials out of everything that is shown or stored. Servers quote the ones that they refuse."""

import re
from base64 import b64encode
from urllib.parse import unquote

_LOGIN = re.compile(r"//([^/\s:]*):?([^/\s]*)@")
_known: set[str] = set()


def remember_secret(key: str | None, url: str | None) -> None:
    _known.update(filter(None, [key]))
    if login := _LOGIN.search(url or ""):
        user, password = login.groups()
        as_sent = b64encode(f"{unquote(user)}:{unquote(password)}".encode(errors="replace")).decode()
        _known.update([password or user, unquote(password or user), as_sent])


def without_login(text: str) -> str:
    return _LOGIN.sub("//", text)


def redact(text: str, shortest: int = 5) -> str:
    """A short stand-in for a key is only an ordinary word."""
    for secret in sorted(_known, key=len, reverse=True):
        if len(secret) >= shortest:
            text = text.replace(secret, "[key]")
    return text
