"""Short runs of real models. .ci/run sets the variables; docs/development.md says how to do so by hand."""

import os

import httpx2
import pytest

from .harness import OLLAMA

OLLAMA_URL = os.environ.get("TEST_OLLAMA_URL")
LLAMA_CPP_URL = os.environ.get("TEST_LLAMA_CPP_URL")
WEIGHTS = os.environ.get("TEST_WEIGHTS")
SHORT = "--label tiny --limit 2 --max-tokens 16 --out model_bakeoff_results.csv"
ON_OLLAMA = f"--provider ollama --model smollm2-test {SHORT}"

needs_ollama = pytest.mark.skipif(not OLLAMA_URL, reason="TEST_OLLAMA_URL names no Ollama server")
needs_llama_cpp = pytest.mark.skipif(not LLAMA_CPP_URL, reason="TEST_LLAMA_CPP_URL names no llama-server")
needs_weights = pytest.mark.skipif(not WEIGHTS, reason="TEST_WEIGHTS names no model folder")


@pytest.fixture(autouse=True)
def patience(bakeoff):
    bakeoff.patience = 1500  # a slow CPU takes minutes to read one prompt


def assert_really_answered(record):
    assert [example["reply"]["prompt_tokens"] > 1500 for example in record["examples"]] == [True, True]
    assert all(0 < example["reply"]["output_tokens"] <= 16 for example in record["examples"])


@needs_ollama
def test_ollama_scores_a_real_model(bakeoff):
    bakeoff.run(f"{ON_OLLAMA} --stages baseline", OLLAMA_API_BASE=OLLAMA_URL)
    assert (bakeoff.row()["n_calls"], bakeoff.row()["total_cost"]) == ("2", "")
    record = bakeoff.record(provider="ollama", label="tiny")
    assert_really_answered(record)
    assert record["settings"]["digest"] in httpx2.get(f"{OLLAMA_URL}/api/tags").text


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


@needs_llama_cpp
def test_the_hosted_route_streams_from_a_real_server(bakeoff):
    bakeoff.run(
        f"--model HuggingFaceTB/SmolLM2-135M-Instruct {SHORT} --stages baseline", HUGGINGFACE_API_BASE=LLAMA_CPP_URL
    )
    record = bakeoff.record(label="tiny")
    assert_really_answered(record)
    assert "smollm2" in record["serving"]["model"].lower()


@needs_llama_cpp
@pytest.mark.parametrize(
    ("flags", "error"),
    [
        ("--candidates llama-3.1-8b --limit 1 --stages baseline", "another model answered"),
        (f"--model SmolLM2-135M {SHORT} --stages bootstrap --max-labeled-demos 22", "cannot hold this prompt"),
    ],
)
def test_a_real_server_is_not_scored_as_another_model_or_on_a_cut_prompt(bakeoff, flags, error):
    assert error in bakeoff.run(flags, status=1, HUGGINGFACE_API_BASE=LLAMA_CPP_URL)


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
