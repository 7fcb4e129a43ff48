"""Whatever a user does, in any order, no reply is lost or paid for twice, and the decision is that of the answers."""

import json
import shutil
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from . import personas
from .fixtures.made_up_sentences import made_up_sentences
from .harness import Bakeoff
from .stand_in import DROP, StandIn

MODELS = {"llama-3.1-8b": "Llama-3.1-8B-Instruct", "qwen-8b": "Qwen2.5-7B-Instruct"}
ERROR_RATES = {"Q8_0": 0.0, "Q2_K": 0.7, "weak": 0.7, "strong": 0.0}
SENTENCES = made_up_sentences(15)
COMMON = "--concurrency 1 --out model_bakeoff_results.csv"
LABELS = st.sampled_from(list(MODELS))
KILLS = st.sampled_from([None, None, 1, 2, 5])  # at which request


class Project(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.root = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.server = self.stack.enter_context(StandIn(self.respond))
        self.server.served_as = self.served_as
        self.quantization = "Q8_0"
        self.teacher = "weak"
        self.scored_by = {}  # each label's quantization
        self.answered = []  # (who, sentence)
        self.requests_to_live = None
        self.bakeoff = self.open_folder("0")
        self.bakeoff.write_sentences(SENTENCES[:3], "held_out.txt")
        self.bakeoff.write_sentences(SENTENCES[3:], "prose.txt")

    def open_folder(self, name):
        (self.root / name).mkdir(exist_ok=True)
        return Bakeoff(self.root / name, self.server.url, self.server.url)

    def served_as(self, request):
        is_teacher = request.model in ERROR_RATES
        return request.model if is_teacher else f"{request.model.partition('/')[2]}-{self.quantization}.gguf"

    def respond(self, request):
        if self.requests_to_live is not None:
            self.requests_to_live -= 1
            if self.requests_to_live <= 0:
                self.process.kill()
                return DROP
        self.answered.append((self.served_as(request), request.passage))
        return personas.erring(request, ERROR_RATES.get(request.model, ERROR_RATES[self.quantization]))

    def command(self, flags, kill=None):
        """Its exit status."""
        self.requests_to_live = kill
        self.answered_before = len(self.answered)
        self.process = self.bakeoff.start(f"{flags} {COMMON}", MODEL=f"openai/{self.teacher}")
        output = self.process.communicate()[0]
        assert "Traceback" not in output and "unexpected" not in output, output
        if self.process.returncode < 0:  # the other side's reply may have been on its way
            kept = self.kept()
            latest = self.answered[self.answered_before :][-2:]
            lost = [answer for answer in latest if self.answered.count(answer) > kept[answer]]
            assert len(lost) <= 1
            for answer in lost:
                self.answered.remove(answer)
        return self.process.returncode

    def kept(self):
        rows = self.bakeoff.sql("SELECT answerer, passage FROM replies")
        return Counter((json.loads(who)["served_name"], passage) for who, passage in rows)

    @initialize()
    def begin(self):
        self.score("llama-3.1-8b", None)

    @rule(label=LABELS, kill=KILLS)
    def score(self, label, kill):
        if self.command(f"--candidates {label} --stages baseline --held-out held_out.txt", kill) == 0:
            self.scored_by[label] = self.quantization

    @rule(label=LABELS, kill=KILLS, limit=st.sampled_from([4, 300]))
    def confirm(self, label, kill, limit):
        self.command(f"--candidates {label} --confirm prose.txt --limit {limit} --margin 0.2", kill)

    @rule()
    def change_the_teacher(self):
        self.teacher = "strong" if self.teacher == "weak" else "weak"

    @rule()
    def change_the_server(self):
        self.quantization = "Q2_K" if self.quantization == "Q8_0" else "Q8_0"

    @rule(name=st.sampled_from(["held_out.txt", "prose.txt"]))
    def edit_the_gold(self, name):
        path = self.bakeoff.folder / name
        path.write_text(path.read_text("utf-8").replace("| lexical | ὁ |", "| lexical | ὅς |", 2), encoding="utf-8")

    @rule()
    def move_the_folder(self):
        name = str(int(self.bakeoff.folder.name) + 1)
        self.bakeoff.folder.rename(self.root / name)
        self.bakeoff = self.open_folder(name)

    @invariant()
    def every_reply_is_kept(self):
        assert self.kept() == Counter(self.answered)

    @invariant()
    def no_confirming_reply_is_paid_for_twice(self):
        prose = {example.passage for example in SENTENCES[3:]}
        confirming = [(who, passage) for who, passage in self.answered if passage in prose]
        assert len(confirming) == len(set(confirming))

    def final_decision(self):
        for label, quantization in self.scored_by.items():
            self.quantization = quantization
            assert self.command(f"--candidates {label} --confirm prose.txt --margin 0.2") == 0
        output = self.bakeoff.run(f"--restore --margin 0.2 {COMMON}", MODEL=f"openai/{self.teacher}")
        cells = {label: [output.grid[label][name] for name in ("baseline", "verdict")] for label in self.scored_by}
        return cells, "The choice" in output

    def teardown(self):
        with self.stack:
            if self.scored_by:
                self.agree_with_a_fresh_folder()

    def agree_with_a_fresh_folder(self):
        decision = self.final_decision()
        self.no_confirming_reply_is_paid_for_twice()
        used = self.bakeoff.folder
        self.bakeoff = self.open_folder("fresh")
        for name in "held_out.txt", "prose.txt":
            shutil.copy(used / name, self.bakeoff.folder)
        for label, quantization in self.scored_by.items():
            self.quantization = quantization
            self.score(label, None)
        assert self.final_decision() == decision


TestProject = Project.TestCase
TestProject.settings = settings(
    max_examples=5, stateful_step_count=14, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
)
