"""The stand-in's two modes, answering in whichever format it is asked for."""

import os
import threading
import time
from dataclasses import replace
from functools import lru_cache

import dspy

from tests import personas
from tests.harness import cl100k
from tests.stand_in import StandIn

_ENCODING = cl100k()


@lru_cache(maxsize=4096)
def tokens_in(text):
    return len(_ENCODING.encode(text))


def nested_text(units, graph):
    """The answer as DSPy's default adapter writes nested lists."""
    tables = {
        "verbalunits": units,
        "tokengraph": [replace(row, lemma=(row.lemmas or [None])[0]) for row in graph],
    }
    fields = [dspy.XMLAdapter._value_to_xml([row.cells for row in rows], name) for name, rows in tables.items()]
    return "\n".join([f"<plan>\n{personas.PLAN}\n</plan>", *fields])


def candidate(request):
    """Hints and demos help, but never to perfection, and by luck a proposal can do worse than its parent."""
    lessons = request.messages[0]["content"].count(personas.HINT) + len(request.demos)
    tables = personas.flawed(personas.KNOWN[request.passage], 0.1 + 0.2 / 2**lessons, seed=lessons)
    return nested_text(*tables) if "<item>" in request.text else personas.reply_text(*tables)


def hosted(respond, latency):
    """A fixed latency, with any number of requests at once."""

    def slowly(request):
        due = time.monotonic() + latency
        reply = respond(request)
        time.sleep(max(0, due - time.monotonic()))
        return reply

    return StandIn(slowly)


def one_at_a_time(output_rate):
    """Charged by the token, reading 20 times as fast as it writes, and reusing the last prompt's prefix."""
    turn, last_prompt = threading.Lock(), ""

    def respond(request):
        nonlocal last_prompt
        with turn:
            start = time.monotonic()
            reply = candidate(request)
            new_text = request.text[len(os.path.commonprefix([last_prompt, request.text])) :]  # noqa: RUF071
            last_prompt = request.text
            server.tokens += tokens_in(request.text) + tokens_in(reply)
            time.sleep(max(0, start + (tokens_in(new_text) / 20 + tokens_in(reply)) / output_rate - time.monotonic()))
        return reply

    server = StandIn(respond)
    server.tokens = 0
    return server
