"""Telling one model's name from another's, a loop from an answer, and a whole proposal from part of one."""

import dspy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grammatike import GOLD_EXAMPLES
from grammatike.bakeoff.models.failures import ModelFault
from grammatike.bakeoff.models.providers.model_names import is_same_model
from grammatike.bakeoff.models.transcript import Transcript
from grammatike.bakeoff.running.proposals import WholeJSONAdapter
from model_bakeoff import CANDIDATES

from .harness import PROJECT
from .personas import reply_text

SPELLINGS = {
    "phi-4-mini": "phi4-mini:3.8b microsoft_Phi-4-mini-instruct-Q8_0.gguf",
    "llama-3.2-3b": "llama3.2:3b meta-llama/Llama-3.2-3B-Instruct-Turbo llama-3.2-3b-preview",
    "llama-3.1-8b": "llama3.1-8b llama-3.1-8b-instant meta-llama/Meta-Llama-3.1-8B-Instruct-FP8 "
    r"C:\m\Meta-Llama-3.1-8B-Instruct-Q4_K_M.gguf /c/models--meta-llama--Llama-3.1-8B-Instruct/snapshots/0e9e",
    "deepseek-r1-distill-llama-8b": "deepseek/deepseek-r1-distill-llama-8b deepseek-r1:8b-llama-distill-q4_K_M",
    "qwen-8b": "Qwen/Qwen2.5-7B-Instruct-Turbo qwen/qwen-2.5-7b-instruct accounts/fireworks/models/qwen2p5-7b",
    "gpt-oss-20b": "gpt-oss-20b openai/gpt-oss-20b:groq gpt-oss-20b-mxfp4.gguf openai.gpt-oss-20b-1:0",
    "mistral-small-24b": "mistral-small-3.2-24b-instruct-2506 mistral-small-2506 mistralai_Mistral-Small-IQ4_XS",
    "llama-3.3-70b": "Meta-Llama-3_3-70B-Instruct accounts/fireworks/models/llama-v3p3-70b llama-3.3-70b-versatile",
    "deepseek-r1-distill-llama-70b": "DeepSeek-R1-Distill-Llama-70B deepseek-ai/DeepSeek-R1-Distill-Llama-70B-free",
    "gpt-oss-120b": "gpt-oss-120b openai/gpt-oss-120b-Turbo",
    None: "Meta-Llama-3-8B-Instruct Hermes-3-Llama-3.1-8B Qwen2.5-Coder-7B microsoft/phi-4 Phi-4-mini-reasoning mine "
    "gpt-4o openai/gpt-5 meta-llama/Llama-3.1-8B meta-llama/llama-3.1-8b Qwen2.5-7B llama-3.1-8b.Q4_K_M.gguf "
    "llama3.1:8b-text-q4_0 deepseek-r1-distill-qwen-8b",
}


@pytest.mark.parametrize(("label", "names"), SPELLINGS.items())
def test_each_spelling_is_its_own_model_and_no_other(label, names):
    for name in names.split():
        matches = [entry["label"] for entry in CANDIDATES if is_same_model(entry["model"].partition("/")[2], name)]
        assert matches == ([label] if label else []), name


def ended_at(text, piece=50, most_rows=50):
    transcript = Transcript(most_rows, lambda text: None)
    try:
        for start in range(0, len(text), piece):
            transcript.add(text[start : start + piece])
    except ModelFault:
        return len(transcript.text)
    return None


@given(st.sampled_from(GOLD_EXAMPLES), st.integers(1, 5), st.integers(0, 60))
def test_a_correct_table_is_no_loop_even_if_padded_and_redrafted(gold, drafts, padding):
    table = reply_text(gold.verbalunits, gold.tokengraph).replace("|", " " * padding + "|")
    assert ended_at("|" + "-" * 300 + "|\n" + table * drafts) is None


def test_a_sentence_that_repeats_one_word_is_no_loop():
    rows = "".join(f"t{number}|κοάξ|lexical|κοάξ|t0|t0|exclamation\n" for number in range(200))
    assert ended_at("lexical, " * 200 + rows, most_rows=220) is None
    assert ended_at(rows) < 2500, "unless it has far more rows than the sentence has words"


def test_a_real_loop_of_smollm3_is_ended():
    assert ended_at(
        (PROJECT / "tests/fixtures/smollm3_replies/jurors-wonder-at-money.txt").read_text("utf-8"), most_rows=60
    )


@given(st.text("abc \nαβ|", min_size=1, max_size=300), st.integers(1, 5000))
def test_any_passage_repeated_is_ended_at_one_place_however_it_arrives(passage, piece):
    text = "Well. " + passage * (6000 // len(passage))
    assert ended_at(text, piece) == ended_at(text) <= 2300


@pytest.mark.parametrize(
    ("reply", "proposal"),
    [
        ('<think>It gave {"a": "t0"}.</think>\n{"new_instruction": "Two tables."}', "Two tables."),
        (
            'It gave {"a": 1}, so:\n```json\n{"new_instruction": "Say \\"be\\".\nOr {not}."}\n```',
            'Say "be".\nOr {not}.',
        ),
        ('{"new_instruction": "Add a row for "be", "go" too."}', None),
        ('{"new_instruction": "Write {"a": "b"} like "this"} always."}', None),
        ('{"new_instruction": "End with "} and go on."}', None),
        ('{"new_instruction": "It breaks o', None),
    ],
)
def test_a_proposal_is_whole_or_unreadable(reply, proposal):
    signature = dspy.Signature("a -> new_instruction")
    try:
        assert WholeJSONAdapter().parse(signature, reply) == {"new_instruction": proposal}
    except dspy.AdapterParseError:
        assert proposal is None
