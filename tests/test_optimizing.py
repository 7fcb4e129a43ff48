"""The gepa and bootstrap stages, through the script."""

import itertools
import json
import re
import time

import dspy
import pytest

from grammatike import SyntaxAnalysis, TableAdapter, syntax_metric
from grammatike.bakeoff.plan import AUTO_PRESETS, GepaBudget

from . import personas
from .fixtures.gold_examples import HELD_OUT, TRAINING
from .harness import BASELINE, HF_KEY, OLLAMA, ONE, TEACHER_KEY
from .personas import HINT
from .stand_in import CutOff, Http, Stream, delta

GEPA = f"{ONE} --stages gepa --max-metric-calls 40"
BOOTSTRAP = f"{ONE} --stages bootstrap"
WHOLE_MIPRO = f"{BOOTSTRAP} --bootstrap-optimizer miprov2"
MIPRO = f"{WHOLE_MIPRO} --training five.txt"  # each of its trials asks about most of the training sentences
HELD_OUT_PASSAGES = {example.passage for example in HELD_OUT}


@pytest.fixture(autouse=True)
def candidate_learns(bakeoff, server):
    bakeoff.write_sentences(TRAINING[:5], "five.txt")
    server.respond = personas.learner


def distinct(requests):
    return len({json.dumps(request.body) for request in requests}) == len(requests)


@pytest.mark.parametrize(("flags", "stage"), [(GEPA, "gepa"), (BOOTSTRAP, "bootstrap"), (WHOLE_MIPRO, "bootstrap")])
def test_each_optimizer_lifts_the_score_honestly(bakeoff, server, teacher, flags, stage):
    bakeoff.run(BASELINE)
    server.requests, server.cost, teacher.cost = [], 0.001, 1
    promised = re.search(r"at most (\d+) requests to the candidate and (\d+)", bakeoff.run(f"{flags} --dry-run"))
    output = bakeoff.run(flags)
    row = bakeoff.row(stage)
    assert float(row["mean"]) > float(bakeoff.row()["mean"]) + 0.2

    optimizing, scoring = server.requests[:-10], server.requests[-10:]
    assert {request.passage for request in scoring} == HELD_OUT_PASSAGES
    lessons = "".join(request.text for request in optimizing + teacher.requests) + str(scoring[0].messages[:-1])
    assert not any(example.passage in lessons or example.slug in lessons for example in HELD_OUT)
    assert ({request.key for request in server.requests}, {request.key for request in teacher.requests}) == (
        {HF_KEY},
        {TEACHER_KEY},
    )
    assert distinct(server.requests) and distinct(teacher.requests)
    assert bool(optimizing) == (flags != BOOTSTRAP)

    assert int(row["n_calls"]) == len(server.requests) <= int(promised[1])
    assert float(row["total_cost"]) == pytest.approx(0.001 * len(server.requests))
    teacher_usage = bakeoff.record(stage)["teacher_usage"].values()
    assert (
        sum(usage["calls"] for usage in teacher_usage)
        == sum(usage["cost"] for usage in teacher_usage)
        == len(teacher.requests)
    )
    assert len(teacher.requests) <= int(promised[2])
    assert "teacher, for" in output and "INFO" not in output and "it/s" not in output

    program = dspy.ChainOfThought(SyntaxAnalysis)
    program.load(bakeoff.folder / f"optimized_llama-3.1-8b_huggingface_{stage}.json")
    with dspy.context(
        lm=dspy.LM("openai/loaded", model_type="chat", api_base=f"{server.url}/v1", api_key="x", cache=False)
    ):
        program(**HELD_OUT[0].inputs())
    assert server.requests[-1].messages in [request.messages for request in scoring]


@pytest.mark.parametrize(("budget", "least_proposals"), [(12, 1), (23, 2), (40, 3), (100, 5)])
def test_the_gepa_budget_is_a_ceiling_and_still_buys_proposals(bakeoff, server, budget, least_proposals):
    bakeoff.run(f"{ONE} --stages gepa --max-metric-calls {budget}")
    facts = bakeoff.record("gepa")["optimizer"]
    assert len(server.requests) - 10 <= facts["metric_calls"] <= budget
    assert facts["proposals"] >= least_proposals


@pytest.mark.parametrize("adapter", [None, TableAdapter()])
def test_a_loaded_program_sends_what_was_scored_to_a_model_known_to_reason(bakeoff, server, adapter):
    bakeoff.run(BOOTSTRAP)
    scored = [request.messages for request in server.requests]
    program = dspy.ChainOfThought(SyntaxAnalysis)
    program.load(bakeoff.folder / "optimized_llama-3.1-8b_huggingface_bootstrap.json")
    if adapter:
        program.predict.config = {}  # as release 0.1.0 saved it
    lm = dspy.LM("groq/openai/gpt-oss-120b", api_base=f"{server.url}/v1", api_key="x", cache=False)
    server.respond = personas.perfect
    with dspy.context(lm=lm, adapter=adapter):
        assert lm.supports_reasoning and syntax_metric(HELD_OUT[0], program(**HELD_OUT[0].inputs())).score == 1
    assert server.requests[-1].messages in scored and "reasoning_effort" not in server.requests[-1].body


def test_gepa_stops_once_validation_is_perfect(bakeoff, server, teacher):
    server.respond = personas.quick_learner
    assert "nothing can beat a perfect score" in bakeoff.run(f"{ONE} --stages gepa")
    facts = bakeoff.record("gepa")["optimizer"]
    assert (facts["proposals"], facts["metric_calls"], facts["validation_best"]) == (1, 22 + 3 + 3 + 22, 1)


@pytest.mark.parametrize("size", [5, 22, 100])
def test_the_presets_are_dspys_own(size):
    gepa = dspy.GEPA(metric=syntax_metric, auto="light", reflection_lm=object())
    ours = [GepaBudget.of(None, auto, size).metric_calls for auto in AUTO_PRESETS]
    assert [gepa.auto_budget(1, candidates, size) for candidates in (6, 12, 18)] == ours


def test_format_failures_reach_the_reflection_and_no_winner_is_said_so(bakeoff, server, teacher):
    server.respond = lambda request: "Whatever you say." if request.passage else "OK"
    output = bakeoff.start(f"{GEPA} --verbose").communicate()[0]  # the optimizer logs tracebacks
    assert "failed to parse" in teacher.requests[-1].text and "Whatever you say." in teacher.requests[-1].text
    assert "No proposal beat the starting instructions" in output
    assert "Proposed new text" in output
    assert (bakeoff.row("gepa")["mean"], bakeoff.record("gepa")["optimizer"]["improved"]) == ("0.0000", False)


@pytest.mark.parametrize(("flags", "stage"), [(GEPA, "gepa"), (MIPRO, "bootstrap")])
def test_cut_off_proposals_are_not_adopted_and_are_asked_for_again(bakeoff, server, teacher, flags, stage):
    teacher.respond = lambda request: (
        personas.teacher(request) if request.passage else CutOff(personas.teacher(request)[:-3])
    )
    assert "cut off or unreadable" in bakeoff.run(flags, status=1)
    assert not bakeoff.row(stage)["mean"]
    assert not any(HINT in request.text for request in server.requests)
    teacher.respond = personas.teacher
    bakeoff.run(flags)


def test_a_teacher_that_turns_unreadable_stops_gepa_promptly(bakeoff, server, teacher):
    server.respond = lambda request: personas.erring(request, 0.5)
    teacher.respond = lambda request: personas.teacher(request) if len(teacher.requests) <= 2 else "Sorry."
    assert "cut off or unreadable" in bakeoff.run(f"{ONE} --stages gepa", status=1)
    assert (len(teacher.requests), bakeoff.row("gepa")["mean"]) == (5, "")


def proposing(*proposals):
    """A teacher whose first proposal is its usual one, and whose later ones are these, in turn."""
    later = itertools.chain([None], itertools.cycle(proposals))

    def respond(request):
        usual = personas.teacher(request)
        if "_instruction" not in request.text or (proposal := next(later)) is None:
            return usual
        return (
            usual.replace(HINT, json.dumps(f"{HINT} {HINT} {proposal}", ensure_ascii=False)[1:-1])
            if isinstance(proposal, str)
            else proposal
        )

    return respond


PASTED = " ".join(str(example.tokengraph) for example in TRAINING[:3])
REFUSED = Stream([delta(None, "content_filter")])


@pytest.mark.parametrize(("flags", "stage"), [(GEPA, "gepa"), (MIPRO, "bootstrap")])
@pytest.mark.parametrize(
    ("proposal", "reason"),
    [("Verbosity.", "too long for the candidate"), (PASTED, "quoting several"), (REFUSED, "withheld by its filter")],
    ids=["too long", "answers pasted in", "refused"],
)
def test_an_unfit_proposal_is_dropped_and_the_winner_kept(bakeoff, server, teacher, flags, stage, proposal, reason):
    teacher.respond, too_long = proposing(proposal), Http(400, "the request exceeds the available context size")
    server.respond = lambda request: too_long if "Verbosity." in request.text else personas.learner(request)
    assert f"of the teacher's proposals: {reason}" in bakeoff.run(flags)
    record = bakeoff.record(stage)
    assert record["optimizer"]["improved"] and record["instructions"].count(HINT) <= 1


def test_a_sentence_that_the_teacher_refuses_is_passed_over(bakeoff, teacher):
    touchy = TRAINING[0].passage, HELD_OUT[0].passage
    teacher.respond = lambda request: REFUSED if request.passage in touchy else personas.teacher(request)
    output = bakeoff.run(f"{BOOTSTRAP} --score-teacher")
    assert "4 tried, 3 verified" in output and "refused 1 of the training" in output
    assert f"{HELD_OUT[0].slug}: refused" in output and "Too many" not in output


@pytest.mark.parametrize("takes_temperature", [True, False])
def test_mipros_temperature_and_rollouts_reach_the_teacher(bakeoff, teacher, takes_temperature):
    if not takes_temperature:
        refusal = Http(400, "`temperature` is deprecated for this model.")
        teacher.respond = lambda request: refusal if "temperature" in request.body else personas.teacher(request)
    bakeoff.run(MIPRO)
    proposals = [request.body.get("temperature") for request in teacher.requests if "basic_instruction" in request.text]
    assert proposals == [1.0 if takes_temperature else None] * 3


def test_a_teachers_empty_replies_are_an_outage_and_are_not_kept(bakeoff, teacher):
    teacher.respond = lambda request: ""
    assert "the reply was empty" in bakeoff.run(f"{BOOTSTRAP} --retries 0", status=1)
    teacher.respond = personas.teacher
    assert "3 tried, 3 verified" in bakeoff.run(BOOTSTRAP)


def test_a_refused_teacher_key_costs_one_request_and_spares_the_baseline(bakeoff, server, teacher):
    teacher.respond = lambda request: Http(401, f"bad key {TEACHER_KEY}")
    bakeoff.run("--candidates llama-3.1-8b qwen-8b", status=1)
    assert [bool(row["mean"]) for row in bakeoff.rows()] == [True, False, False] * 2
    assert all(row["error"].startswith("teacher: the key was refused") for row in bakeoff.rows() if not row["mean"])
    assert (len(teacher.requests), len(server.requests)) == (1, 20)
    assert not list(bakeoff.folder.glob("optimized_*"))


@pytest.mark.parametrize(
    ("flags", "who", "after"),
    [
        (GEPA, "server", 12),
        (GEPA, "teacher", 2),
        (MIPRO, "server", 10),
        (MIPRO, "teacher", 5),
        (BOOTSTRAP, "teacher", 1),
    ],
)
def test_a_failure_while_optimizing_stops_the_stage(bakeoff, request, flags, who, after):
    failing = request.getfixturevalue(who)
    answer = failing.respond
    failing.respond = lambda asked: Http(402, "no credit") if len(failing.requests) > after else answer(asked)
    bakeoff.run(flags, status=1)
    (row,) = bakeoff.rows()
    assert "credit is spent" in row["error"] and not row["mean"]
    assert len(failing.requests) <= after + 17
    assert not list(bakeoff.folder.glob("optimized_*"))


def test_only_perfect_solutions_become_demos(bakeoff, server, teacher):
    almost = {
        TRAINING[0].passage: lambda text: text.replace("|lexical|", "|lexical|ξ", 1),
        TRAINING[1].passage: CutOff,
        TRAINING[3].passage: lambda text: "No idea.",
    }
    teacher.respond = lambda request: almost.get(request.passage, str)(personas.teacher(request))
    output = bakeoff.run(f"{BOOTSTRAP} --max-labeled-demos 4")
    assert "6 tried, 3 verified, 3 attached" in output and "1 demo from the gold set" in output
    solved = [demo for demo in server.requests[0].demos if personas.PLAN in demo]
    assert [str(TRAINING[index].tokengraph) in demo for index, demo in zip((2, 4, 5), solved, strict=True)] == [
        True
    ] * 3
    assert not re.search(r"[^<]/", "".join(server.requests[0].demos)), "demos show one lemma"


def test_gold_demos_alone_need_no_teacher_and_each_has_a_plan(bakeoff, server):
    bakeoff.run(f"{BOOTSTRAP} --max-bootstrapped-demos 0", MODEL=None, API_KEY=None)
    plans = [re.search(r"<plan>\s*(.*?)\s*</plan>", demo, re.S)[1] for demo in server.requests[0].demos]
    assert len(plans) == 3 and all(re.fullmatch(r"Verbs: [\w ,]+\.", plan) for plan in plans)
    assert "Not supplied" not in server.requests[0].text


def test_no_demo_at_all_is_an_error(bakeoff, server, teacher):
    teacher.respond = lambda request: "No idea." if request.passage else "OK"
    assert "none of the teacher's 22 solutions" in bakeoff.run(f"{BOOTSTRAP} --max-labeled-demos 0", status=1)
    assert server.requests == []


def test_solutions_are_bought_once_for_all_candidates_and_invocations(bakeoff, server, teacher):
    bakeoff.run("--stages bootstrap --jobs 10 --limit 2")
    bakeoff.run(f"--provider ollama {BOOTSTRAP} --out other.csv")
    assert len(teacher.requests) == 3
    assert len({tuple(request.demos) for request in server.requests}) == 1


def test_nothing_else_is_shared_between_candidates(bakeoff, server):
    bakeoff.run(GEPA)
    server.respond = lambda request: personas.erring(request, 0.5)
    bakeoff.run(f"--provider ollama {GEPA}")
    assert (
        bakeoff.record("gepa", "ollama")["instructions"]
        == SyntaxAnalysis.instructions
        != bakeoff.record("gepa")["instructions"]
    )


def test_elapsed_time_covers_the_optimization_and_the_resumed_part(bakeoff, server, teacher):
    teacher.respond = lambda request: time.sleep(0.5) or personas.teacher(request)
    server.respond = lambda request: Http(500) if request.passage in HELD_OUT_PASSAGES else personas.learner(request)
    bakeoff.run(f"{GEPA} --retries 0", status=1)
    server.respond, server.requests, asked = personas.learner, [], len(teacher.requests)
    bakeoff.run(GEPA)
    assert (len(server.requests), len(teacher.requests)) == (10, asked)
    assert float(bakeoff.row("gepa")["elapsed_s"]) >= 0.5 * asked
    assert int(bakeoff.row("gepa")["n_calls"]) > 30


def test_ollamas_context_follows_the_demos(bakeoff, server):
    server.count_tokens = lambda text: len(text) // 2
    flags = f"--provider ollama {ONE} --stages baseline bootstrap --max-labeled-demos 12"
    bakeoff.run(flags)
    contexts = [request.body["options"]["num_ctx"] for request in server.requests]
    assert contexts == [8192] * 10 + [16384] * 10
    server.trained_context = 8192
    assert "cannot hold this prompt" in bakeoff.run(flags, status=1)


def test_the_threshold_uses_this_runs_baseline_or_the_recorded_one_of_the_same_model(bakeoff):
    optimize = "--stages bootstrap --min-baseline-to-optimize"
    assert "has no baseline" in bakeoff.run(f"--candidates qwen-8b {optimize} 0.9")
    assert bakeoff.run(f"--provider ollama {ONE} --min-baseline-to-optimize 0.9").count("skipped") == 2
    assert "skipped" in bakeoff.run(f"--provider ollama {ONE} {optimize} 0.9")
    assert [row["stage"] for row in bakeoff.rows() if row["provider"] == "ollama"] == ["baseline"]
    assert "skipped" not in bakeoff.run(f"--provider ollama {ONE} {optimize} {bakeoff.row()['mean']}")
    assert "has no baseline" in bakeoff.run(
        f"--provider ollama --model gpt-oss:20b --label llama-3.1-8b {optimize} 0.9"
    )


@pytest.mark.parametrize(
    ("settings", "path", "model", "key"),
    [
        ({"REFLECTION_MODEL": "litellm_proxy/anthropic/other"}, "/v1/chat/completions", "anthropic/other", TEACHER_KEY),
        (
            {"API_BASE": "http://127.0.0.1:9", "REFLECTION_API_BASE": "URL"},
            "/v1/chat/completions",
            "stand-in-teacher",
            None,
        ),
        (
            {"REFLECTION_API_BASE": "URL", "REFLECTION_API_KEY": "own-key"},
            "/v1/chat/completions",
            "stand-in-teacher",
            "own-key",
        ),
        ({"REFLECTION_MODEL": "ollama_chat/gpt-oss:20b", "OLLAMA_API_BASE": "URL"}, "/api/chat", "gpt-oss:20b", None),
        (
            {
                "API_BASE": None,
                "API_KEY": None,
                "MODEL": "groq/native",
                "GROQ_API_BASE": "URL/v1",
                "GROQ_API_KEY": TEACHER_KEY,
            },
            "/v1/chat/completions",
            "native",
            TEACHER_KEY,
        ),
        (
            {
                "API_BASE": None,
                "API_KEY": None,
                "MODEL": "lm_studio/other",
                "LM_STUDIO_API_BASE": "URL/v1",
                "LM_STUDIO_API_KEY": TEACHER_KEY,
            },
            "/v1/chat/completions",
            "other",
            TEACHER_KEY,
        ),
    ],
    ids=["other model", "other address", "own key", "Ollama", "reached by DSPy", "reached by LiteLLM"],
)
def test_the_teachers_route_and_key(bakeoff, teacher, settings, path, model, key):
    bakeoff.run(BOOTSTRAP, **{name: value and value.replace("URL", teacher.url) for name, value in settings.items()})
    assert [(request.path, request.model, request.key) for request in teacher.requests] == [(path, model, key)] * 3
    assert not any("reasoning_effort" in request.body for request in teacher.requests)


def test_a_dry_run_names_what_is_missing_and_touches_nothing(bakeoff, server, teacher):
    before = set(bakeoff.folder.iterdir())
    output = bakeoff.run("--dry-run", HUGGINGFACE_API_KEY=None, MODEL=None) + bakeoff.run(f"{OLLAMA} --dry-run")
    assert output.count("MISSING: HUGGINGFACE_API_KEY") == 10 and "MISSING: No teacher" in output
    assert "at most 478 requests to the candidate" in output and "ollama_chat/llama3.1:8b" in output
    assert (server.requests, teacher.requests, set(bakeoff.folder.iterdir())) == ([], [], before)
