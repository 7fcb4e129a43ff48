"""JSON over HTTP, and what each way of failing means for the user."""

import json
import re
from email.utils import parsedate_to_datetime
from functools import cache
from time import monotonic, time
from typing import Any
from urllib.parse import urlsplit

import httpx

from grammatike.bakeoff.models.endpoints import Endpoint
from grammatike.bakeoff.models.route import Hiccup, Overflow, Refusal, Unreachable
from grammatike.inputs import InputError

CONNECT_SECONDS = 5
_OVERFLOW = re.compile(r"context[ _](length|size|window)|prompt is too long|max_new_tokens", re.IGNORECASE)
_NO_SUCH_MODEL = re.compile(r"model.*(not (found|supported)|does not exist)|no (enabled )?provider", re.IGNORECASE)


@cache
def _client(is_local: bool) -> httpx.Client:
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=64)
    try:
        return httpx.Client(limits=limits, trust_env=not is_local)  # a proxy cannot reach this machine's servers
    except (ImportError, ValueError, OSError) as error:
        remedy = "Check ALL_PROXY, HTTPS_PROXY and SSL_CERT_FILE; a SOCKS proxy needs: pip install socksio"
        raise InputError(f"The network settings cannot be used ({type(error).__name__}). {remedy}") from error


class Server:
    """An endpoint, with the remedies that fit its kind."""

    def __init__(self, endpoint: Endpoint, timeout: float, if_down: str, if_no_model: str) -> None:
        self.endpoint, self.timeout, self.if_down, self.if_no_model = endpoint, timeout, if_down, if_no_model
        self._http = _client(urlsplit(endpoint.url or "").hostname in ("localhost", "127.0.0.1", "::1"))

    def call(self, path: str, body: dict[str, Any] | None = None, timeout: float | None = None) -> dict[str, Any]:
        timeout = min(timeout or self.timeout, self.timeout)
        deadline, text = monotonic() + timeout, ""
        try:
            with self._http.stream(
                "GET" if body is None else "POST",
                f"{self.endpoint.url}{path}",
                json=body,
                headers={"Authorization": f"Bearer {self.endpoint.key}"} if self.endpoint.key else {},
                timeout=httpx.Timeout(timeout, connect=CONNECT_SECONDS),
            ) as response:
                for chunk in response.iter_text():
                    text += chunk
                    if monotonic() > deadline:  # httpx times each read, and some servers send blanks for ever
                        raise httpx.ReadTimeout("no end to the reply")
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL) as error:
            raise Unreachable(f"nothing answers at {self.endpoint.address} ({error}). {self.if_down}") from error
        except httpx.TimeoutException as error:
            raise Hiccup(f"timed out after {timeout:g} s (--timeout sets the limit)") from error
        except httpx.RequestError as error:
            raise Hiccup(f"the connection dropped ({error})") from error
        try:
            data = json.loads(text)
        except ValueError:
            data = None
        if not response.is_success:
            detail = _error_text(data) or text
            raise self.failure(response.status_code, detail, _retry_after(response.headers.get("retry-after", "")))
        if not isinstance(data, dict) or data.get("error"):
            raise self.malformed(_error_text(data) or text)
        return data

    def malformed(self, detail: object) -> Hiccup:
        return Hiccup(f"the reply is not a model's; check {self.endpoint.url_setting} ({self._quoted(str(detail))})")

    def failure(self, status: int, detail: str, retry_after: float | None = None) -> Exception:
        said = f"HTTP {status}: {self._quoted(detail)}"
        key_setting = self.endpoint.key_setting or self.endpoint.url_setting
        if status == 402 or re.search(r"insufficient_quota|credit balance", detail):
            return Refusal(
                f"the account's credit is spent ({said}). Add credit; the stage will resume where it stopped."
            )
        if status in (408, 429) or status >= 500:
            return Hiccup(said, rate_limited=status == 429, retry_after=retry_after)
        if status in (401, 403):
            return Refusal(f"the key was refused or is missing ({said}). Check {key_setting}.")
        if _OVERFLOW.search(detail):
            return Overflow(said)
        if status == 404 or _NO_SUCH_MODEL.search(detail):
            return Refusal(f"the model is not available ({said}). {self.if_no_model}")
        remedy = f"Check the model's name, --max-tokens and {self.endpoint.url_setting}."
        return Refusal(f"the request was refused ({said}). {remedy}", lasting=False)

    def _quoted(self, detail: str) -> str:
        return " ".join(self.endpoint.redact(detail).split())[:300]


def _error_text(data: Any) -> str:
    error = data.get("error") if isinstance(data, dict) else None
    if isinstance(error, dict):
        return " ".join(str(error[part]) for part in ("message", "code") if error.get(part))
    return str(error or "")


def _retry_after(header: str) -> float | None:
    """The header gives seconds or a date."""
    if re.fullmatch(r"\d+(\.\d+)?", header):
        return float(header)
    try:
        return parsedate_to_datetime(header).timestamp() - time()
    except ValueError:
        return None
