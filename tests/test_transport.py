"""Many threads share one HTTP client, and none may lose a reply that is paid for."""

import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from grammatike.bakeoff.models.endpoints import ollama_endpoint
from grammatike.bakeoff.models.providers.transport import Server

# Between them, a pool can take a connection for idle and close it under a request.
AWKWARD_MOMENTS = {"handle_request", "is_socket_readable"}


def test_no_reply_is_lost_when_threads_are_paused_at_awkward_moments(server):
    server.respond = lambda request: "a long reply " * 100
    client, chance, paused_at = Server(ollama_endpoint(server.url), "", "", timeout=60), random.Random(1), set()

    def pause(frame, event, _):
        if event == "call" and frame.f_code.co_name in AWKWARD_MOMENTS:
            paused_at.add(frame.f_code.co_name)
            time.sleep(chance.random() / 1000)

    def ask(number):
        body = {"model": "any", "stream": True, "messages": [{"content": str(number)}]}
        with client.stream("/v1/chat/completions", body, dict) as (_, chunks):
            return list(chunks)[-2]["choices"][0]["finish_reason"]

    with ThreadPoolExecutor(10, initializer=sys.setprofile, initargs=[pause]) as pool:
        assert list(pool.map(ask, range(800))) == ["stop"] * 800
    assert paused_at == AWKWARD_MOMENTS
