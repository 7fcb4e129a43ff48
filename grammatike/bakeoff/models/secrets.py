"""Keeping credentials out of everything that is shown or stored. Servers quote the ones that they refuse."""

import os
import re
from base64 import b64encode
from urllib.parse import unquote

_NAMES_A_SECRET = re.compile(r"(KEY|KEY_ID|TOKEN|SECRET|PASSWORD)$")
_LOGIN = re.compile(r"//([^/\s:]*):?([^/\s]*)@")
_known: set[str] = set()


def remember(key: str | None = None, url: str | None = None) -> None:
    _known.update(filter(None, [key]))
    if login := _LOGIN.search(url or ""):
        user, password = login.groups()
        as_sent = b64encode(f"{unquote(user)}:{unquote(password)}".encode(errors="replace")).decode()
        _known.update([password or user, unquote(password or user), as_sent])


def remember_the_environment() -> None:
    """DSPy, LiteLLM and httpx take keys and proxies from there by themselves."""
    for name, value in os.environ.items():
        remember(value.strip() if _NAMES_A_SECRET.search(name.upper()) else None, value)


def without_login(text: str) -> str:
    return _LOGIN.sub("//", text)


def redact(text: str, shortest: int = 5) -> str:
    """For a server's or a library's complaint. A short stand-in for a key is only an ordinary word."""
    for secret in sorted(_known, key=len, reverse=True):
        if len(secret) >= shortest:
            text = text.replace(secret, "[key]")
    return text


def redact_reply(text: str) -> str:
    """A reply is scored, so only a secret too long to be a word of the scheme is taken out of it."""
    return redact(text, shortest=16)
