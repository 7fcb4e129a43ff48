"""JSON over HTTP, whole or streamed, and what each way of failing means for the user."""

import json
import math
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache, partial
from time import monotonic, time
from typing import Any
from urllib.parse import urlsplit

import httpx2
from pydantic import ValidationError

from grammatike import InputError

from ..endpoints import Endpoint
from ..failures import ColdStart, ModelFault, OutOfMemory, Overflow, Refusal, TransientError, Unreachable, Withheld
from ..secrets import redact, without_login
from .caching import MARK

CONNECT_SECONDS = 5
_NO_SUCH_MODEL = r"model.*(not.(found|supported)|does not exist)|no (enabled )?provider|invalid model name"
_NO_MEMORY = (
    r"(requires more system|insufficient|not enough|out of( device)?) memory|ErrorOutOf(Device|Host)?Memory"
    r"|failed to allocate|(allocation|cudaMalloc) failed"
)
_RAISE_THE_LIMIT = "Raise it in the provider's console, or wait for it to reset; the stage will resume where it was."
_RAISE_THE_BUDGET = "Ask whoever runs the proxy to raise it; the stage will resume where it stopped."
_PERMIT_THE_TOKEN = 'At huggingface.co/settings/tokens, give it "Make calls to Inference Providers".'
# Words that say more than the status does: what is wrong, and the remedy.
_LASTING_REFUSALS = {
    r"pay.as.you.go is not enabled": ("this provider takes no pay-as-you-go credit", "{if_no_model}"),
    r"budget_exceeded|budget has been exceeded": ("the proxy's budget for this key is spent", _RAISE_THE_BUDGET),
    r"API usage limit|spend(ing)?.limit|billing.hard.limit": ("the account's spend limit is reached", _RAISE_THE_LIMIT),
    r"sufficient permissions": ("the token may not call Inference Providers", _PERMIT_THE_TOKEN),
    r"signin_url": ("this is one of Ollama's cloud models", "Run `ollama signin`, or pull a local tag."),
    r"error code:? 1010|error 1010": ("the provider's firewall blocked the request", "{if_no_model}"),
}
_BUILDING = threading.Lock()  # or jobs that start together would each build a client


@cache
def http_client(is_local: bool) -> httpx2.Client:
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=64)
    try:
        return httpx2.Client(limits=limits, trust_env=not is_local)  # a proxy cannot reach this machine's servers
    except (ImportError, ValueError, OSError) as error:
        remedy = "Check ALL_PROXY, HTTPS_PROXY and SSL_CERT_FILE; a SOCKS proxy needs: pip install socksio"
        raise InputError(f"The network settings cannot be used ({type(error).__name__}). {remedy}") from error


@dataclass
class Complaints:
    """Turns what a server says into a failure, with the remedy that fits this kind of server."""

    endpoint: Endpoint
    if_no_model: str

    def failure(self, status: int, words: str, retry_after: float | None = None) -> BaseException:
        said = f"HTTP {status}: {quoted(words)}"
        mentions = partial(re.search, string=words, flags=re.IGNORECASE)
        if mentions(r"token repeat limit"):
            return ModelFault("loop")
        if mentions(r"output_parse_failed|tool_use_failed|error parsing tool call|failed to parse input at pos"):
            return ModelFault("garbled")
        for pattern, (problem, remedy) in _LASTING_REFUSALS.items():
            if mentions(pattern):
                return Refusal(f"{problem} ({said}). {remedy.format(if_no_model=self.if_no_model)}")
        if status == 402 or mentions(r"insufficient_quota|credit balance"):
            return Refusal(f"the account's credit is spent ({said}). Add credit; the stage will resume where it was.")
        if mentions(_NO_MEMORY):
            remedy = "Close other programs, lower --max-tokens or OLLAMA_NUM_PARALLEL, or use a smaller model."
            return OutOfMemory(f"the server is out of memory ({said}). {remedy}", lasting=False)
        if mentions(r"model_pending_deploy|(?<!error )loading model|currently loading"):
            return ColdStart(said, retry_after=retry_after)
        if (status in (408, 429) or status >= 500) and not mentions(MARK):
            asks_for_fewer = status in (429, 529) or bool(mentions("overloaded_error"))
            return TransientError(said, rate_limited=asks_for_fewer, retry_after=retry_after)
        if mentions(r"content.?(filter|policy)|invalid_prompt|(?<!account is )(?<!account was )flagged"):
            return Withheld()
        if status in (401, 403):
            setting = self.endpoint.key_setting or self.endpoint.url_setting
            return Refusal(f"the key was refused or is missing ({said}). Check {setting}.")
        if status == 413 or mentions(r"context[ _](length|size|window)|prompt is too long|max_new_tokens"):
            return Overflow(said, said=words)
        if status == 404 or (mentions(_NO_SUCH_MODEL) and not mentions("parameter|max_tokens|temperature")):
            return Refusal(f"the model is not available ({said}). {self.if_no_model}")
        remedy = f"Check the model's name, --max-tokens and {self.endpoint.url_setting}."
        return Refusal(f"the request was refused ({said}). {remedy}", lasting=False, said=words)


@dataclass
class Server(Complaints):
    if_down: str
    timeout: float
    longest_silence: float = math.inf

    def __post_init__(self) -> None:
        """Build the client now: otherwise a bad proxy setting would show only after paid requests to other models."""
        with _BUILDING:
            self._http = http_client(urlsplit(self.endpoint.url or "").hostname in ("localhost", "127.0.0.1", "::1"))

    def call(self, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        with self.stream(path, body, dict[str, Any]) as (_, objects):
            return next(objects, {})

    @contextmanager
    def stream[T](self, path: str, body: Any, read: Callable[[Any], T]) -> Iterator[tuple[httpx2.Headers, Iterator[T]]]:
        """The headers, and each JSON object as it arrives. Leaving early hangs up, which stops the model."""
        method = "GET" if body is None else "POST"
        url = f"{self.endpoint.url}{path}"
        headers = {"X-HF-Bill-To": self.endpoint.bill_to} if self.endpoint.bill_to else {}
        headers |= {"Authorization": f"Bearer {self.endpoint.key}"} if self.endpoint.key else {}
        deadline = monotonic() + self.timeout
        silence = min(self.timeout, self.longest_silence)
        timeout = httpx2.Timeout(silence, connect=CONNECT_SECONDS)
        try:
            with self._http.stream(method, url, json=body, headers=headers, timeout=timeout) as response:
                chunks = _until(deadline, response.iter_bytes())
                if not response.is_success:
                    words = _words(_parsed(b"".join(chunks)))
                    raise self.failure(response.status_code, words, _retry_after(response.headers))
                documents = _documents(response, chunks)
                yield response.headers, (self._checked(_parsed(document), read) for document in documents)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.InvalidURL) as error:
            if untrusted := certificate_refusal(quoted(str(error)), self.endpoint):
                raise untrusted from error
            problem = f"nothing answers at {self.endpoint.address} ({quoted(str(error))})"
            raise Unreachable(f"{problem}. {self.if_down}") from error
        except httpx2.TimeoutException as error:
            waited = self.timeout if monotonic() >= deadline else silence
            raise TransientError(f"timed out after {waited:g} s (--timeout sets the limit)") from error
        except httpx2.RequestError as error:
            raise TransientError(f"the connection dropped ({quoted(str(error))})") from error

    def _checked[T](self, data: Any, read: Callable[[Any], T]) -> T:
        if isinstance(data, dict):
            if error := data.get("error"):  # the status was sent before it went wrong
                code = error.get("code") or error.get("http_status_code") if isinstance(error, dict) else None
                raise self.failure(code if isinstance(code, int) and 400 <= code < 600 else 500, _words(data))
            with suppress(ValidationError):
                return read(data)
        raise TransientError(f"the reply is not a model's; check {self.endpoint.url_setting} ({quoted(_words(data))})")


def certificate_refusal(detail: str, endpoint: Endpoint) -> Refusal | None:
    if "certificate" not in detail.lower():
        return None
    remedy = "If a proxy of your institution signs it, set SSL_CERT_FILE to that authority's file."
    return Refusal(f"the certificate of {endpoint.address} is not trusted ({detail}). {remedy}")


def _until(deadline: float, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """httpx2 times each read, and some servers send blanks for ever."""
    for chunk in chunks:
        yield chunk
        if monotonic() > deadline:
            raise httpx2.ReadTimeout("no end to the reply")


def _documents(response: httpx2.Response, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """JSON is UTF-8, whatever charset the server claims."""
    content_type = response.headers.get("content-type", "")
    if "event-stream" in content_type:
        as_utf8 = {"content-type": "text/event-stream"}
        events = httpx2.EventSource(httpx2.Response(200, headers=as_utf8, content=chunks, request=response.request))
        for data in filter(None, (event.data.strip() for event in events)):
            yield b'{"done": true}' if data == "[DONE]" else data.encode()
    elif "ndjson" in content_type:
        rest = b""
        for chunk in chunks:  # httpx2's iter_lines would also split at U+0085 and U+2028, within a string
            *lines, rest = (rest + chunk).split(b"\n")
            yield from filter(bytes.strip, lines)
        yield from filter(bytes.strip, [rest])
    else:
        yield b"".join(chunks)


def _parsed(document: bytes) -> Any:
    text = document.decode("utf-8-sig", errors="replace")
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return re.sub(r"<(style|script).*?</\1>|<[^<>]*>", " ", text[:20_000], flags=re.DOTALL)  # a gateway's page


def _words(data: Any) -> str:
    """A server's complaint, from wherever it puts it."""
    if isinstance(data, list):
        return " ".join(map(_words, data))
    if not isinstance(data, dict):
        return str(data or "")
    places = ("message", "error", "detail", "msg", "loc", "reason", "code", "type", "signin_url")
    found = [_words(data[place]) if place != "signin_url" else place for place in places if data.get(place)]
    return " ".join(dict.fromkeys(found)) or json.dumps(data, ensure_ascii=False)


def quoted(words: str) -> str:
    return " ".join(without_login(redact(words)).split())[:300]


def _retry_after(headers: httpx2.Headers) -> float | None:
    """The header gives seconds or a date."""
    header = headers.get("retry-after", "")
    if re.fullmatch(r"\d+(\.\d+)?", header):
        return float(header)
    try:
        return parsedate_to_datetime(header).timestamp() - time()
    except ValueError:
        return None
