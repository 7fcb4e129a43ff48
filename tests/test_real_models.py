"""Short runs of real models. .ci/run sets both variables; docs/development.md says how to do so by hand."""

import os

import httpx
import pytest

from .harness import OLLAMA

OLLAMA_URL = os.environ.get("TEST_OLLAMA_URL")
WEIGHTS = os.environ.get("TEST_WEIGHTS")
SHORT = "--label tiny --limit 2 --max-tokens 16 --out model_bakeoff_results.csv"
ON_OLLAMA = f"--provider ollama --model smollm2-test {SHORT}"

needs_ollama = pytest.mark.skipif(not OLLAMA_URL, reason="TEST_OLLAMA_URL names no Ollama server")
needs_weights = pytest.mark.skipif(not WEIGHTS, reason="TEST_WEIGHTS names no model folder")


def assert_really_answered(record):
    assert [example["reply"]["prompt_tokens"] > 1500 for example in record["examples"]] == [True, True]
    assert all(0 < example["reply"]["output_tokens"] <= 16 for example in record["examples"])


@needs_ollama
def test_ollama_scores_a_real_model(bakeoff):
    bakeoff.run(f"{ON_OLLAMA} --stages baseline", OLLAMA_API_BASE=OLLAMA_URL)
    assert (bakeoff.row()["n_calls"], bakeoff.row()["total_cost"]) == ("2", "")
    record = bakeoff.record(provider="ollama", label="tiny")
    assert_really_answered(record)
    assert record["settings"]["digest"] in httpx.get(f"{OLLAMA_URL}/api/tags").text


@needs_ollama
def test_ollama_refuses_a_prompt_too_long_for_the_context(bakeoff):
    output = bakeoff.run(f"{ON_OLLAMA} --stages bootstrap --max-labeled-demos 22", status=1, OLLAMA_API_BASE=OLLAMA_URL)
    assert "its longest context is 8192 tokens" in output
    assert not bakeoff.row("bootstrap")["mean"]


@needs_ollama
def test_ollama_without_the_model(bakeoff):
    assert "ollama pull no-such-model" in bakeoff.run(
        OLLAMA.replace("--candidates", "--model no-such-model --label"), status=1, OLLAMA_API_BASE=OLLAMA_URL
    )


@needs_weights
def test_embedded_scores_a_real_model_and_refuses_a_prompt_too_long(bakeoff):
    flags = f"--provider embedded --model {WEIGHTS} {SHORT} --stages baseline bootstrap --max-labeled-demos 22"
    assert "cannot hold this prompt" in bakeoff.run(flags, status=1)
    assert_really_answered(bakeoff.record(provider="embedded", label="tiny"))


@needs_weights
def test_embedded_with_a_folder_that_is_no_model(bakeoff):
    assert "cannot be loaded" in bakeoff.run("--provider embedded --model . --label x --stages baseline", status=1)


@needs_weights
def test_embedded_with_a_home_folder_that_does_not_exist(bakeoff):
    flags = "--provider embedded --model ~nobody-here/model --label x --stages baseline"
    assert "is not a folder" in bakeoff.run(flags, status=1, HF_HUB_OFFLINE="1")
