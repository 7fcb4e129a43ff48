"""The script beside its peers: `python -m tests.benchmark [PART ...]`. All but the ollama part are simulated."""

import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import httpx2

from grammatike import GOLD_EXAMPLES
from grammatike.bakeoff.plan import HOSTED_CONCURRENCY
from grammatike.bakeoff.results import ResultsFolder, Run, merge_new_runs
from grammatike.bakeoff.running.scoring import prompt_for
from grammatike.bakeoff.split import read_source, shuffled
from grammatike.data.gold_file import write_gold
from model_bakeoff import CANDIDATES, EXPERIMENT
from tests import personas, worlds
from tests.anthropic_billing import Billing, reached
from tests.fixtures.gold_examples import HELD_OUT
from tests.fixtures.made_up_sentences import made_up_sentences
from tests.harness import BASELINE, ONE, PROJECT, Bakeoff, fresh_program
from tests.stand_in import Http, StandIn

from .servers import candidate, hosted, nested_text, one_at_a_time, tokens_in

LATENCY = 0.5
# A small process in between, because a child's peak memory starts from its parent's.
METER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps([time.perf_counter() - start, peak / 1e6]))
"""


class Measure(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.megabytes:.0f} MB"


@contextmanager
def workplace(server):
    with tempfile.TemporaryDirectory() as folder, server, hosted(personas.teacher, LATENCY) as teacher:
        bakeoff = Bakeoff(Path(folder), server.url, teacher.url)
        bakeoff.teacher = teacher
        yield bakeoff


def measure(bakeoff, script, flags):
    with tempfile.TemporaryDirectory() as cache:
        env = bakeoff.env | {"PYTHONPATH": str(PROJECT), "DSPY_CACHEDIR": cache, "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        command = [sys.executable, "-c", METER, sys.executable, script, *shlex.split(flags)]
        result = subprocess.run(command, cwd=bakeoff.folder, env=env, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr[-3000:]
    return Measure(*json.loads(result.stdout))


def ours(bakeoff, flags):
    return measure(bakeoff, bakeoff.script, flags)


def plain(bakeoff, flags):
    return measure(bakeoff, Path(__file__).with_name("plain_dspy.py"), flags)


def inspect(bakeoff, flags):
    return measure(bakeoff, Path(__file__).with_name("inspect_peer.py"), flags)


def tokens():
    table, nested = (
        sum(tokens_in(write(example.verbalunits, example.tokengraph)) for example in GOLD_EXAMPLES) / len(GOLD_EXAMPLES)
        for write in (personas.reply_text, nested_text)
    )
    print(f"a correct answer: {table:.0f} cl100k tokens, plain DSPy {nested:.0f}: {table / nested:.2f} of it")


def hosted_baseline():
    with workplace(hosted(candidate, LATENCY)) as bakeoff:
        ours(bakeoff, BASELINE)  # so that neither side pays for compiling the libraries
        in_turn, together = ours(bakeoff, "--stages baseline"), ours(bakeoff, "--stages baseline --jobs 10")
        print(f"ten candidates: {in_turn}: {in_turn.seconds / (10 * LATENCY):.2f}x the server's own time")
        print(f"with --jobs 10: {together}: {in_turn.seconds / together.seconds:.1f}x faster again")
        theirs = plain(bakeoff, f"evaluate 10 {HOSTED_CONCURRENCY}")
        print(f"dspy.Evaluate: {theirs}: we are {theirs.seconds / in_turn.seconds:.1f}x faster")
        if not find_spec("inspect_ai"):
            print('Inspect AI skipped: pip install ".[benchmark]"')
            return
        prompts = [{"slug": example.slug, "messages": prompt_for(fresh_program(), example)} for example in HELD_OUT]
        (bakeoff.folder / "prompts.json").write_text(json.dumps(prompts))
        inspect(bakeoff, "1 1 10")  # as above, for compiling
        for jobs, mine in (1, in_turn), (10, together):
            theirs = inspect(bakeoff, f"10 {jobs} {HOSTED_CONCURRENCY}")
            print(f"Inspect AI, {jobs} at a time: {theirs}: we are {theirs.seconds / mine.seconds:.1f}x faster")


def all_stages():
    results = []
    for jobs in 1, 10:
        with workplace(hosted(candidate, LATENCY)) as bakeoff:
            results.append(ours(bakeoff, f"--jobs {jobs}"))
            solutions = sum(bool(request.passage) for request in bakeoff.teacher.requests)
            print(f"ten candidates, --jobs {jobs}: {results[-1]}; {solutions} teacher requests for bootstrap")
    print(f"--jobs 10 is {results[0].seconds / results[1].seconds:.1f}x faster")


def local():
    for stage, modes, rate in ("baseline", ("evaluate",), 250), ("gepa", ("gepa",), 2000):
        server = one_at_a_time(rate)
        with workplace(server) as bakeoff:
            mine, my_tokens = ours(bakeoff, f"--provider ollama {ONE} --stages {stage}"), server.tokens
            print(f"{stage} at {rate} tokens/s: {mine}, {len(server.requests)} requests, {my_tokens} tokens")
            for mode in modes:
                server.tokens, server.requests = 0, []
                theirs = plain(bakeoff, f"{mode} 1 1")
                print(
                    f"plain DSPy, {mode}: {theirs}, {len(server.requests)} requests, {server.tokens} tokens: "
                    f"we are {theirs.seconds / mine.seconds:.1f}x faster, on {my_tokens / server.tokens:.0%} of those"
                )


def confirm():
    """Ten candidates, from far behind the teacher to level with it."""
    weakness = {entry["model"].partition("/")[2]: 1 - index / 9 for index, entry in enumerate(CANDIDATES)}

    def respond(request):
        chance = random.Random(f"{request.model}{request.passage}")
        fails = request.passage and chance.random() < 0.45 * weakness[request.model]
        return "No." if fails else personas.erring(request, 0.05 + 0.87 * weakness[request.model])

    server = hosted(respond, 0)
    with workplace(server) as bakeoff:
        bakeoff.teacher.respond = lambda request: personas.erring(request, 0.05)
        bakeoff.write_sentences(made_up_sentences(300))
        ours(bakeoff, "--stages baseline")
        server.requests = []
        result = ours(bakeoff, "--confirm mine.txt")
        for row in bakeoff.confirmed():
            print("difference {difference}: {verdict} after {n} sentences".format(**row))
        requests = len(server.requests + bakeoff.teacher.requests)
        fixed = 11 * 300
        print(f"{result}; {requests} requests with the teacher's, against {fixed}: {fixed / requests:.1f}x fewer")


def policy():
    """On other worlds than the first thousand, which are for tuning."""
    seeds = range(1000, 2000)
    advised = worlds.rates(worlds.follow_the_advice, seeds)
    exhaustive = worlds.rates(worlds.try_everything, seeds)
    for name, ending in ("the advice", advised), ("trying everything", exhaustive):
        right = f"{ending.is_right:.1%} right ({ending.is_exactly_right:.1%} with no tolerance)"
        print(f"{name}: {right}, in {ending.requests:,.0f} requests")
    print(f"{exhaustive.requests / advised.requests:.2f}x fewer")


def caching():
    """The teacher's bill for 300 sentences, against the same server ignoring the mark."""
    sentences = made_up_sentences(300)
    if treebank := os.environ.get("TEST_TREEBANK"):
        sentences = shuffled(read_source(Path(treebank)).examples)[:300]
    for way, thinking in ("directly", 0), ("by a proxy", 0), ("by a proxy", 1), ("by a proxy", 2):
        bills = []
        for caches in False, True:
            with workplace(hosted(candidate, 0)) as bakeoff:
                bakeoff.write_sentences(sentences)
                bakeoff.teacher.count_tokens = tokens_in
                billing = Billing(bakeoff.teacher, caches, thinking)
                bakeoff.env = {name: it for name, it in (bakeoff.env | reached(way, bakeoff.teacher)).items() if it}
                ours(bakeoff, "--only-teacher --held-out mine.txt")
                bills.append(billing.dollars)
        saving = 1 - bills[1] / bills[0]
        print(f"{way}, thinking {thinking}x the answer: ${bills[0]:.2f}, then ${bills[1]:.2f}: {saving:.0%} less")


def scale():
    for count in 500, 5000:
        with workplace(hosted(candidate, 0)) as bakeoff:
            sentences = made_up_sentences(count)
            personas.teach_personas(sentences)
            (bakeoff.folder / "many.txt").write_text(write_gold(sentences), encoding="utf-8")
            result = ours(bakeoff, f"{BASELINE} --held-out many.txt --out {bakeoff.csv.name}")
            print(f"{count} sentences: {result}; report {bakeoff.report.stat().st_size / 1e6:.1f} MB")


def many_rows():
    for count in 30, 300:
        with workplace(hosted(candidate, 0)) as bakeoff:
            ours(bakeoff, BASELINE)
            run = Run(**bakeoff.record())
            folder = ResultsFolder(bakeoff.csv, EXPERIMENT)
            for number in range(count - 1):
                folder.add_run(run.model_copy(update={"label": f"copy-{number}"}))
            merge_new_runs(folder)
            result = ours(bakeoff, BASELINE)
            print(f"a run beside {count} rows: {result}; report {bakeoff.report.stat().st_size / 1e6:.1f} MB")


def ollama():
    """A real server, behind a relay that notes the timings in its replies."""
    url, replies = os.environ.get("TEST_OLLAMA_URL"), []
    if not url:
        print("skipped: TEST_OLLAMA_URL is not set")
        return

    def relay(request):
        response = httpx2.request(
            "POST" if request.body else "GET", url + request.path, json=request.body | {"stream": False}, timeout=3600
        )
        replies.extend([response.json()] if request.path == "/api/chat" else [])
        return Http(response.status_code, response.json())

    server = StandIn(None)
    server.route = relay
    model = os.environ.get("TEST_OLLAMA_MODEL", "smollm2-test")
    httpx2.post(f"{url}/api/chat", json={"model": model, "keep_alive": 0})
    with workplace(server) as bakeoff:
        result = ours(bakeoff, f"--provider ollama --model {model} --label real --stages baseline --max-tokens 200")
    for part in "load", "prompt_eval":
        first, *later = (reply[f"{part}_duration"] / 1e9 for reply in replies)
        print(f"{part}: {first:.2f} s for the first example, at most {max(later):.2f} s for each later one")
    own = result.seconds - sum(reply["total_duration"] for reply in replies) / 1e9
    print(f"{model}: {result}, of which {own:.1f} s ({own / result.seconds:.1%}) is not Ollama's")


PARTS = {
    part.__name__: part
    for part in (tokens, hosted_baseline, all_stages, local, confirm, policy, caching, scale, many_rows, ollama)
}

if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"No such part: {', '.join(unknown)}. The parts are: {', '.join(PARTS)}.")
    for name in sys.argv[1:] or PARTS:
        print(f"\n== {name}")
        PARTS[name]()
