"""What the stand-in server answers: candidates and teachers of known ability."""

import json
import random
import re
import zlib
from dataclasses import replace

from grammatike import GOLD_EXAMPLES
from grammatike.tables import TokenGraph, VerbalUnits

HINT = "Mind the hyperbaton."
KNOWN = {example.passage: example for example in GOLD_EXAMPLES}
PLAN = "Find the verbs, then attach each word."
_SLIPS = {"subject": "direct object", "direct object": "subject", "genitive": "attributive", "article": "attributive"}


def teach_personas(examples):
    KNOWN.update({example.passage: example for example in examples})


def reply_text(units, graph):
    fields = {"plan": PLAN, "verbalunits": VerbalUnits(list(units)), "tokengraph": TokenGraph(list(graph))}
    return "\n".join(f"<{name}>\n{value}\n</{name}>" for name, value in fields.items())


def flawed(example, error_rate, seed):
    """Both tables, with each label wrong at this rate: always in the same way for one seed and sentence."""
    chance = random.Random(f"{seed} {example.passage}")

    def slip(row, **wrong):
        return replace(row, **wrong) if chance.random() < error_rate else row

    units = [
        slip(unit, semantic_type="transitive active" if unit.semantic_type == "intransitive" else "intransitive")
        for unit in example.verbalunits
    ]
    graph = [
        slip(row, relationship1=_SLIPS.get(row.relationship1, "apposition")) if row.relations else row
        for row in example.tokengraph
    ]
    return units, [slip(row, lemma=row.token) if row.lemma else row for row in graph]


def erring(request, error_rate):
    if not request.passage:
        return "OK"
    return reply_text(*flawed(KNOWN[request.passage], error_rate, request.model))


def perfect(request):
    return erring(request, 0)


def learner(request, error_rate=0.5):
    """Halves its errors for each hint in its instructions, and for each demo."""
    lessons = request.messages[0]["content"].count(HINT) + len(request.demos)
    return erring(request, error_rate / 2**lessons)


def quick_learner(request):
    """Perfect after one hint or demo."""
    return erring(request, 0 if HINT in request.messages[0]["content"] or request.demos else 0.2)


def teacher(request):
    """Solves every sentence, and adds a hint to any instructions that it is asked to improve."""
    if request.passage:
        return erring(request, 0)
    if "new_instruction" in request.text:
        current = re.search(r"## current_instruction ## \]\]\n(.*?)\n\n\[\[ ##", request.messages[-1]["content"], re.S)[
            1
        ]
        return json.dumps({"new_instruction": f"{current}\n{HINT} (Rule {zlib.crc32(request.text.encode()) % 1000}.)"})
    outputs = re.findall(r"`(\w+)`", request.text.partition("Your output fields are:")[2].partition("Output format")[0])
    return "\n".join(f"<{name}>\n{HINT}\n</{name}>" for name in outputs) or "OK"
