"""The choice and the next step, followed through the script as a user would."""

import json
import re

import pytest

from . import personas, worlds
from .fixtures.gold_examples import HELD_OUT
from .fixtures.made_up_sentences import made_up_sentences
from .harness import BASELINE, OLLAMA, ONE

MARGIN = "--margin 0.2"  # so that few sentences settle a verdict


def test_in_simulated_worlds_the_advice_ends_on_the_cheapest_good_model_in_few_requests():
    advised = worlds.rates(worlds.follow_the_advice, range(5000, 5040))
    exhaustive = worlds.rates(worlds.try_everything, range(5000, 5040))
    assert advised.is_right >= 0.95 and advised.requests < exhaustive.requests / 2.5


def with_priced_roster(bakeoff, server, abilities):
    """The cheapest first. An ability gives a request's error rate."""
    roster = [
        {"label": label, "model": f"huggingface/me/{label}", "price": (3**rank, 3**rank), "thinks": False}
        for rank, label in enumerate(abilities)
    ]
    bakeoff.edit_a_copy("# fmt: on\n", f"CANDIDATES = {roster!r}\n")
    server.respond = lambda request: personas.erring(request, abilities[request.model.partition("/")[2]](request))


def follow(bakeoff, flags):
    """Every command that is printed, and the last output. Its own sentences stand in for the download."""
    bakeoff.write_sentences(made_up_sentences(60))
    commands = []
    while flags and "--analyse" not in flags:
        assert flags not in commands, "the advice goes round in a circle"
        commands.append(flags)
        output = bakeoff.run(re.sub(r"--confirm$", "--confirm mine.txt", flags))
        assert len(output.screen) <= 36 and all(len(it) <= 100 for it in output.screen if "python" not in it)
        flags = output.next_flags
    return commands, output


def has_hint(request):
    return personas.HINT in request.messages[0]["content"]


def test_a_cheap_model_that_demos_make_good_beats_a_dear_one_that_is_good_already(bakeoff, server):
    abilities = {"tiny": lambda it: 1, "small": lambda it: 0 if it.demos else 0.55, "large": lambda it: 0}
    with_priced_roster(bakeoff, server, abilities)
    commands, output = follow(bakeoff, f"--stages baseline {MARGIN}")
    assert "The choice: small (huggingface, bootstrap)" in output and "Nothing cheaper is left to try" in output
    assert not any("large" in command or "gepa" in command for command in commands)
    assert re.search(r"to correct in 100: 0, and the teacher 0\. For 1,000 sentences: \$\d", " ".join(output.screen))

    (bakeoff.folder / "YOUR_TEXT.txt").write_text(HELD_OUT[0].passage, encoding="utf-8")
    assert "with small (huggingface, bootstrap): it is the choice" in bakeoff.run(output.next_flags)


def test_while_a_cheaper_model_is_in_the_running_the_choice_is_so_far(bakeoff, server):
    with_priced_roster(bakeoff, server, {"small": lambda it: 0.1, "large": lambda it: 0})
    bakeoff.write_sentences(made_up_sentences(60))
    bakeoff.run(f"--stages baseline --score-teacher {MARGIN}")
    output = bakeoff.run(f"--candidates large --confirm mine.txt {MARGIN}")
    assert "The choice so far: large" in output and "--candidates small" in output.next_flags


def test_demos_follow_gepa_when_both_helped_and_neither_was_enough(bakeoff, server):
    def error_rate(request):
        return [0.62, 0.55, 0][has_hint(request) + bool(request.demos)]

    with_priced_roster(bakeoff, server, {"small": error_rate})
    bakeoff.run(f"--max-metric-calls 40 --score-teacher {MARGIN}")
    commands, output = follow(bakeoff, f"--report {MARGIN}")
    assert any("--instructions optimized_small_huggingface_gepa.json" in command for command in commands)
    assert "The choice: small+gepa (huggingface, bootstrap)" in output
    assert not any('"signature"' in request.text for request in server.requests)


def test_with_no_good_model_it_says_that_nothing_is_left(bakeoff, server):
    with_priced_roster(bakeoff, server, {"tiny": lambda it: 1, "small": lambda it: 0.95})
    commands, output = follow(bakeoff, "--stages baseline")
    assert commands == ["--stages baseline", "--only-teacher"] and "Nothing is left to try" in output


def test_a_printed_command_keeps_the_rows_model_instructions_and_training(bakeoff, server):
    server.respond = lambda request: personas.erring(request, 0.26)
    (bakeoff.folder / "my words.txt").write_text("Analyse it.")
    bakeoff.write_sentences(made_up_sentences(4), "lessons.txt")
    own = "--model huggingface/me/mine:together --label mine --instructions 'my words.txt' --training lessons.txt"
    bakeoff.run("--only-teacher")
    flags = bakeoff.run(f"{own} --stages baseline").next_flags
    assert flags == own.replace("mine --ins", "mine --stages bootstrap --ins")
    server.requests = []
    bakeoff.run(flags)
    assert all(it.model == "me/mine:together" and "Analyse it." in it.text and it.demos for it in server.requests)


def test_under_ollama_it_advises_one_model_with_its_pull_and_its_time(bakeoff, server):
    server.respond = lambda request: personas.erring(request, 1)
    bakeoff.run("--only-teacher")
    output = bakeoff.run(OLLAMA)
    assert output.screen[-2] == "  ollama pull llama3.2:3b" and " min, judging by its size" in output
    assert output.next_flags == "--provider ollama --stages baseline --candidates llama-3.2-3b"
    assert output.grid["llama-3.1-8b"]["hours"] and not output.grid["qwen-8b"]["baseline"]


def test_the_whole_roster_under_both_providers_fits_one_screen(bakeoff, server):
    server.respond = personas.quick_learner
    sample = "--limit 2 --out r.csv"
    bakeoff.run(f"--stages baseline bootstrap --score-teacher --jobs 5 {sample}")
    bakeoff.run(f"{OLLAMA} {sample}")
    screen = bakeoff.run("--report --out r.csv").screen
    assert len(screen) <= 36 and all(len(line) <= 100 for line in screen[:-1])
    assert screen[-1].startswith("  python ")


def test_a_confirmed_verdict_outranks_a_mean_on_ten_sentences(bakeoff, server):
    held_out = {example.passage for example in HELD_OUT}
    abilities = {"lucky": lambda it: 0 if it.passage in held_out else 1, "steady": lambda it: 0.1}
    with_priced_roster(bakeoff, server, abilities)
    text = bakeoff.write_sentences(made_up_sentences(60)).with_name("text.txt")
    text.write_text(HELD_OUT[0].passage, encoding="utf-8")
    bakeoff.run("--stages baseline")
    assert "with lucky" in bakeoff.run("--analyse text.txt --dry-run")
    bakeoff.run("--candidates lucky --confirm mine.txt")
    assert "with steady" in bakeoff.run("--analyse text.txt --dry-run")


@pytest.mark.parametrize("demos", [1, 3])
def test_a_sentence_that_the_scholar_corrected_can_become_a_demo(bakeoff, server, teacher, demos):
    lessons = made_up_sentences(12)
    corrected = lessons[7].passage
    teacher.respond = lambda request: personas.erring(request, request.passage == corrected)
    bakeoff.write_sentences(lessons, "lessons.txt")
    bakeoff.run(f"{ONE} --stages bootstrap --training lessons.txt --max-bootstrapped-demos {demos}")
    saved = json.loads((bakeoff.folder / "optimized_llama-3.1-8b_huggingface_bootstrap.json").read_bytes())
    shown = [demo["passage"] for demo in saved["predict"]["demos"]]
    assert corrected in shown and len(shown) == 3


def test_a_dry_run_names_rows_that_have_scores_and_leaves_out_kept_replies(bakeoff):
    bakeoff.write_sentences(made_up_sentences(20))
    bakeoff.run(BASELINE)
    assert "it already has a mean of 1.0000" in bakeoff.run(f"{BASELINE} --dry-run")
    bakeoff.run(f"{ONE} --confirm mine.txt --limit 5")
    output = bakeoff.run(f"{ONE} --confirm mine.txt --dry-run")
    assert output.count("at most 15 requests, since 5 replies are kept") == 2


def test_the_report_finds_weaknesses_in_the_confirmed_sentences(bakeoff):
    sentences = made_up_sentences(15)
    bakeoff.write_sentences(sentences)
    bakeoff.run(BASELINE)
    bakeoff.run(f"{ONE} --confirm mine.txt")
    report = bakeoff.report.read_text(encoding="utf-8")
    assert all(example.passage in report for example in sentences)


def test_version(bakeoff):
    assert re.fullmatch(r"grammatike \d+\.\d+\.\d+\n", bakeoff.run("--version"))
