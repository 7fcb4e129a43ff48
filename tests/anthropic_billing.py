"""A teacher's side of the stand-in that bills by Anthropic's rules, at its own address or behind a LiteLLM proxy."""

import json
import threading
import time

from . import personas
from .stand_in import Http, Request, Stream, delta

OPUS = "claude-opus-5"
_DOLLARS_A_MILLION = {"input": 5, "output": 25, "cache_read": 0.5, "cache_write": 6.25}
_SHORTEST_CACHED = 512  # tokens


class Billing:
    """A marked prefix can be read from the cache only once a reply that wrote it has begun."""

    def __init__(self, server, caches=True, thinking=0, latency=0.05):
        self.dollars = 0.0
        self.writes = 0
        self._server = server
        self._caches = caches
        self._thinking = thinking  # tokens for each of the answer's
        self._latency = latency
        self._cached = set()
        self._lock = threading.Lock()
        server.route = self._route

    def _route(self, request):
        if not request.body:
            return Http(404)
        self._server.requests.append(request)
        is_direct = request.path.endswith("/messages")
        system = request.body["system"] if is_direct else request.body["messages"][0]["content"]
        if is_direct:
            messages = [{"role": "system", "content": system}, *request.body["messages"]]
            request = Request(request.path, request.key, request.body | {"messages": messages})
        text = personas.teacher(request)
        tokens = self._bill(request, text, is_marked='"cache_control"' in json.dumps(system))
        return (_message if is_direct else _stream)(text, tokens)

    def _bill(self, request, text, is_marked):
        count = self._server.count_tokens
        prefix = request.messages[0]["content"]
        cached = count(prefix) if self._caches and is_marked and count(prefix) >= _SHORTEST_CACHED else 0
        is_read = prefix in self._cached
        tokens = {
            "input": count(request.text) - cached,
            "output": count(text) * (1 + self._thinking),
            "cache_read": cached if is_read else 0,
            "cache_write": 0 if is_read else cached,
        }
        time.sleep(self._latency)
        with self._lock:
            self._cached |= {prefix} if cached else set()
            self.writes += bool(tokens["cache_write"])
            self.dollars += sum(_DOLLARS_A_MILLION[kind] * tokens[kind] for kind in tokens) / 1e6
        return tokens


def _cache_usage(tokens):
    return {"cache_read_input_tokens": tokens["cache_read"], "cache_creation_input_tokens": tokens["cache_write"]}


def _message(text, tokens):
    usage = {"input_tokens": tokens["input"], "output_tokens": tokens["output"], **_cache_usage(tokens)}
    message = {"id": "1", "role": "assistant", "model": OPUS, "content": [{"type": "text", "text": text}]}
    return Http(200, message | {"stop_reason": "end_turn", "usage": usage})


def _stream(text, tokens):
    prompt = tokens["input"] + tokens["cache_read"] + tokens["cache_write"]
    usage = {"prompt_tokens": prompt, "completion_tokens": tokens["output"], **_cache_usage(tokens)}
    return Stream([delta(text, "stop") | {"model": OPUS}, {"choices": [], "usage": usage}])


def reached(way, server):
    """The settings of a teacher that is this server."""
    if way == "directly":
        keys = {"API_KEY": None, "ANTHROPIC_API_KEY": "sk-ant-stand-in"}
        return {"MODEL": f"anthropic/{OPUS}", "API_BASE": None, "ANTHROPIC_BASE_URL": f"{server.url}/v1", **keys}
    return {"MODEL": f"litellm_proxy/anthropic/{OPUS}", "API_BASE": server.url}
