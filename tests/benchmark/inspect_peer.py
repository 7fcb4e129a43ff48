"""The baseline stage in Inspect AI, with our prompts, reader and metric.

Usage: inspect_peer.py MODELS MODELS_AT_ONCE CONNECTIONS, in a folder that holds prompts.json.
"""

import json
import os
import sys
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import Score, mean, scorer

from grammatike import GOLD_EXAMPLES, syntax_metric
from grammatike.replies import read_reply

BY_SLUG = {example.slug: example for example in GOLD_EXAMPLES}


@scorer(metrics=[mean()])
def syntax():
    async def score(state, target):
        gold = BY_SLUG[state.sample_id]
        return Score(value=syntax_metric(gold, read_reply(state.output.completion, gold.tokens)).score)

    return score


def sample(slug, messages):
    system, user = (message["content"] for message in messages)
    return Sample(id=slug, input=[ChatMessageSystem(content=system), ChatMessageUser(content=user)])


def main(models, at_once, connections):
    os.environ.update(STANDIN_BASE_URL=f"{os.environ['HUGGINGFACE_API_BASE']}/v1", STANDIN_API_KEY="none")
    samples = [sample(**prompt) for prompt in json.loads(Path("prompts.json").read_bytes())]
    logs = inspect_ai.eval(
        inspect_ai.Task(dataset=samples, scorer=syntax()),
        model=[f"openai-api/standin/model-{number}" for number in range(models)],
        max_tasks=at_once,
        max_connections=connections * at_once,  # its limit is for the server, and ours for each model
        temperature=0,
        max_tokens=1600,
        display="none",
    )
    assert [log.error for log in logs] == [None] * models, logs[0].error.traceback
    assert [log.results.scores[0].metrics["mean"].value > 0.5 for log in logs] == [True] * models


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
