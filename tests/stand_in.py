"""A loopback server that speaks chat completions and Ollama's API. It is no model, and its scores are no model's."""

import json
import re
import ssl
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trustme

PIECE = 400  # characters in each part of a stream


@dataclass
class Request:
    path: str
    key: str | None
    body: dict
    headers: dict = field(default_factory=dict)

    @property
    def model(self):
        return self.body["model"]

    @property
    def messages(self):
        """With the text of each, whether or not it came in parts."""
        return [message | {"content": _text_of(message["content"])} for message in self.body["messages"]]

    @property
    def limit(self):
        return self.body.get("max_tokens") or self.body.get("max_completion_tokens")

    @property
    def text(self):
        return "\n".join(message["content"] for message in self.messages)

    @property
    def passage(self):
        """The sentence to be analysed, if that is what is asked."""
        match = re.match(r"<passage>\n(.*)\n</passage>", self.messages[-1]["content"])
        return match and match[1]

    @property
    def demos(self):
        return [message["content"] for message in self.messages if message["role"] == "assistant"]


def _text_of(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


@dataclass
class Http:
    status: int
    body: object = "refused"
    headers: dict = field(default_factory=dict)


@dataclass
class Stream:
    """JSON objects, sent one by one in the form that the path calls for."""

    objects: Iterable
    headers: dict = field(default_factory=dict)


class CutOff(str):
    """A reply that reached the output limit."""


DROP = object()


def delta(content=None, finish_reason=None, **others):
    return {"choices": [{"index": 0, "delta": {"content": content, **others}, "finish_reason": finish_reason}]}


def pieces(text):
    return [text[start : start + PIECE] for start in range(0, len(text), PIECE)]


class StandIn(ThreadingHTTPServer):
    """`respond(request)` gives a reply's text, a CutOff, an Http, a Stream or DROP."""

    request_queue_size = 512

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond = respond
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.cost = None
        self.count_tokens = lambda text: len(text) // 3 + 1
        self.in_flight = self.most_in_flight = 0
        self._counting = threading.Lock()
        self._tls = None
        # As a hosted server
        self.streams = True
        self.listing = None  # as the router: each repo's providers
        self.headers = lambda request: {}
        self.served_as = lambda request: request.model
        # As Ollama
        self.pulled = {"llama3.1:8b": "digest-1", "gpt-oss:20b": "digest-2", "llama3.1:8b-instruct-q8_0": "digest-3"}
        self.trained_context = 131_072
        self.capabilities = ["completion"]
        self.version = "0.24.0"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        with suppress(ConnectionError, ssl.SSLError):  # killed clients
            raise

    def pose_as(self, host, folder):
        """The settings under which this server, as a proxy, itself answers what is sent to https://host."""
        authority, self._tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(host).configure_cert(self._tls)
        authority.cert_pem.write_to_path(folder / "authority.pem")
        return {"HTTPS_PROXY": self.url, "SSL_CERT_FILE": str(folder / "authority.pem")}

    def route(self, request):
        if request.path == "/api/version":
            return Http(200, {"version": self.version})
        if request.path == "/api/tags":
            return Http(200, {"models": [{"name": name, "digest": digest} for name, digest in self.pulled.items()]})
        if request.path == "/api/show":
            info = {"general.architecture": "llama", "llama.context_length": self.trained_context}
            return Http(200, {"model_info": info, "capabilities": self.capabilities})
        if request.path == "/v1/models" and self.listing:
            return Http(200, {"data": [{"id": repo, "providers": offers} for repo, offers in self.listing.items()]})
        if request.path not in ("/api/chat", "/v1/chat/completions"):
            return Http(404, {"error": "no such path"})
        self._count(request, +1)
        try:
            return self._ollama_chat(request) if request.path == "/api/chat" else self._chat_completion(request)
        finally:
            self._count(request, -1)

    def _count(self, request, change):
        with self._counting:
            self.in_flight += change
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
            if change > 0:
                self.requests.append(request)

    def _chat_completion(self, request):
        reply = self.respond(request)
        if not isinstance(reply, str):
            return reply
        written = request.limit if isinstance(reply, CutOff) else self.count_tokens(reply)
        usage = {"prompt_tokens": self.count_tokens(request.text), "completion_tokens": written}
        usage |= {"total_tokens": sum(usage.values()), "cost": self.cost}
        reason, names = "length" if isinstance(reply, CutOff) else "stop", {"id": "1", "model": self.served_as(request)}
        if self.streams and request.body.get("stream"):
            chunks = [*map(delta, pieces(reply)), delta(finish_reason=reason)]
            chunks += [{"choices": [], "usage": usage}] * ("stream_options" in request.body)
            return Stream([names | chunk for chunk in chunks], self.headers(request))
        choice = {"index": 0, "message": {"role": "assistant", "content": reply}, "finish_reason": reason}
        return Http(200, names | {"choices": [choice], "usage": usage}, self.headers(request))

    def _ollama_chat(self, request):
        options, prompt_tokens = request.body["options"], self.count_tokens(request.text)
        room = min(options["num_ctx"], self.trained_context or options["num_ctx"]) - prompt_tokens
        if room <= 0 and request.body.get("truncate") is False:
            return Http(400, {"error": "the input length exceeds the context length"})
        reply = self.respond(request)
        if not isinstance(reply, str):
            return reply
        wanted = options["num_predict"] if isinstance(reply, CutOff) else self.count_tokens(reply)
        reason = "length" if isinstance(reply, CutOff) or wanted > room else "stop"
        end = {"done": True, "done_reason": reason, "prompt_eval_count": prompt_tokens, "eval_count": min(wanted, room)}
        if self.streams and request.body.get("stream"):
            return Stream([*({"message": {"content": piece}, "done": False} for piece in pieces(reply)), end])
        return Http(200, {"message": {"role": "assistant", "content": reply}} | end)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        data = self.rfile.read(length)
        headers = {name.lower(): value for name, value in self.headers.items()}
        key = headers.get("authorization", "").removeprefix("Bearer ") or headers.get("x-api-key")
        answer = (
            DROP
            if len(data) < length
            else self.server.route(Request(self.path, key, json.loads(data or "{}"), headers))
        )
        if answer is DROP:
            self.close_connection = True
        elif isinstance(answer, Stream):
            self._stream(answer)
        else:
            body = {"error": answer.body} if isinstance(answer.body, str) else answer.body
            body = body if isinstance(body, bytes) else _encoded(body)
            self._begin(
                answer.status, {"Content-Type": "application/json", "Content-Length": len(body)} | answer.headers
            )
            self.wfile.write(body)

    do_GET = do_POST

    def _stream(self, answer):
        is_ollama = self.path == "/api/chat"
        content_type = "application/x-ndjson" if is_ollama else "text/event-stream"
        self._begin(200, {"Content-Type": content_type, "Transfer-Encoding": "chunked"} | answer.headers)
        for item in answer.objects:
            self._send_chunk((b"%s\n" if is_ollama else b": alive\n\ndata: %s\n\n") % _encoded(item))
        if not is_ollama:
            self._send_chunk(b"data: [DONE]\n\n")
        self._send_chunk(b"")

    def _send_chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def do_CONNECT(self):
        """Nothing is ever passed on."""
        if not self.server._tls:
            return self.send_error(403)
        self._begin(200, {})
        self.request = self.server._tls.wrap_socket(self.connection, server_side=True)
        self.setup()
        self.close_connection = False

    def log_message(self, *_):
        pass


def _encoded(value):
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")
