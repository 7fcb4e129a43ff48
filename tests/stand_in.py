"""A loopback server that speaks chat completions and Ollama's API. It is no model, and its scores are no model's."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    path: str
    key: str | None
    body: dict

    @property
    def model(self):
        return self.body["model"]

    @property
    def messages(self):
        return self.body["messages"]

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


@dataclass
class Http:
    status: int
    body: object = "refused"
    headers: dict = field(default_factory=dict)


class CutOff(str):
    """A reply that reached the output limit."""


DROP = object()


class StandIn(ThreadingHTTPServer):
    """`respond(request)` gives a reply's text, a CutOff, an Http or DROP."""

    request_queue_size = 512

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond = respond
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.cost = None
        self.count_tokens = lambda text: len(text) // 3
        self.pulled = {"llama3.1:8b": "digest-1", "gpt-oss:20b": "digest-2", "llama3.1:8b-instruct-q8_0": "digest-3"}
        self.trained_context = 131_072
        self.capabilities = ["completion"]
        self.version = "0.24.0"
        self.in_flight = self.most_in_flight = 0
        self._counting = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        with suppress(ConnectionError):  # killed clients
            raise

    def route(self, request):
        if request.path == "/api/version":
            return Http(200, {"version": self.version})
        if request.path == "/api/tags":
            return Http(200, {"models": [{"name": name, "digest": digest} for name, digest in self.pulled.items()]})
        if request.path == "/api/show":
            info = {"general.architecture": "llama", "llama.context_length": self.trained_context}
            return Http(200, {"model_info": info, "capabilities": self.capabilities})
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
        written = request.body["max_tokens"] if isinstance(reply, CutOff) else self.count_tokens(reply)
        usage = {"prompt_tokens": self.count_tokens(request.text), "completion_tokens": written}
        usage["total_tokens"] = sum(usage.values())
        message = {"role": "assistant", "content": reply}
        choice = {"index": 0, "message": message, "finish_reason": "length" if isinstance(reply, CutOff) else "stop"}
        return Http(200, {"id": "1", "model": request.model, "choices": [choice], "usage": usage | {"cost": self.cost}})

    def _ollama_chat(self, request):
        options, prompt_tokens = request.body["options"], self.count_tokens(request.text)
        room = min(options["num_ctx"], self.trained_context) - prompt_tokens
        if room <= 0 and request.body.get("truncate") is False:
            return Http(400, {"error": "the input length exceeds the context length"})
        reply = self.respond(request)
        if not isinstance(reply, str):
            return reply
        wanted = options["num_predict"] if isinstance(reply, CutOff) else self.count_tokens(reply)
        reason = "length" if isinstance(reply, CutOff) or wanted > room else "stop"
        counts = {"prompt_eval_count": prompt_tokens, "eval_count": min(wanted, room)}
        return Http(
            200, {"message": {"role": "assistant", "content": reply}, "done": True, "done_reason": reason} | counts
        )


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        data = self.rfile.read(length)
        key = self.headers.get("Authorization", "").removeprefix("Bearer ") or self.headers.get("x-api-key")
        answer = DROP if len(data) < length else self.server.route(Request(self.path, key, json.loads(data or "{}")))
        if answer is DROP:
            self.close_connection = True
            return
        body = json.dumps({"error": answer.body} if isinstance(answer.body, str) else answer.body).encode()
        self.send_response(answer.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST

    def log_message(self, *_):
        pass
