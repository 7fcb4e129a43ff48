"""What lets only the teacher's fully correct solutions become demos, under either demo optimizer."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import dspy
from dspy.utils import BaseCallback

from grammatike import TableAdapter
from grammatike.scheme import has_open_cells

from ..experiment import Metric
from ..models import StageFailed, Watcher
from ..plan import MOST_LESSONS
from ..results import DemoSummary
from .dspy_internals import is_solved_by_teacher, without_gold_demos
from .proposals import Proposals
from .runner import Stage
from .scoring import answer_of, asking

_FEWEST_LESSONS = 10
_REMEDY = "Set a stronger REFLECTION_MODEL, or raise --max-labeled-demos."


def with_plan(example: dspy.Example) -> dspy.Example:
    """A gold example as a demo. Without a plan, DSPy shows a placeholder, which small models copy."""
    words = {row.id: row.token or row.tokentype for row in example.tokengraph}
    verbs = ", ".join(words[unit.id] for unit in example.verbalunits)
    return example.copy(reasoning=f"Verbs: {verbs}.").with_inputs(*example.inputs().keys())


class _AdviceAdapter(TableAdapter):
    """MIPROv2 would give up at one bad piece of advice. For a proposal, it gets the starting instructions instead."""

    def __init__(self, proposals: Proposals) -> None:
        super().__init__()
        self._proposals = proposals

    def __call__(self, lm: Any, lm_kwargs: Any, signature: Any, demos: Any, inputs: Any) -> list[dict[str, Any]]:
        try:
            answers = super().__call__(lm, lm_kwargs, signature, demos, inputs)
        except dspy.AdapterParseError:
            if "tokengraph" in signature.output_fields:
                raise
            answers = [dict.fromkeys(signature.output_fields, "")]
        for answer in answers:
            if "proposed_instruction" in answer and not self._proposals.accept(answer["proposed_instruction"]):
                answer["proposed_instruction"] = inputs["basic_instruction"]
        return answers


class DemoSafeguards(BaseCallback):
    def __init__(self, stage: Stage, program: dspy.Module, metric: Metric, progress: Watcher) -> None:
        self._stage = stage
        self._metric = metric
        self._progress = progress
        self._budget = stage.plan.demos
        self._verified: set[str] = set()
        self._best: float | None = None
        self.proposals = Proposals(stage)
        # With no demos of its own, the teacher gets the same prompts under any limits, and its solutions are shared.
        self.teacher_program = without_gold_demos(program)
        # A sentence with open cells can check the teacher's solution, but cannot be shown as one itself.
        closed = [example for example in stage.training if not has_open_cells(example)]
        self._closed = list(map(with_plan, closed[:MOST_LESSONS]))
        shows_gold = len(self._closed) >= min(len(stage.training), _FEWEST_LESSONS)
        self.lessons = self._closed if shows_gold else stage.training[:MOST_LESSONS]
        self.settings: dict[str, Any] = {  # for dspy.BootstrapFewShot and dspy.MIPROv2
            "metric": self._score,
            "max_labeled_demos": self._budget.labeled if shows_gold else 0,
            "metric_threshold": 1.0,
            "teacher_settings": {"lm": stage.solver.lm} if self._budget.bootstrapped else {},
            "max_errors": sys.maxsize,  # an unreadable reply is a wrong answer; real failures are StageFailed
        }

    def _score(self, gold: dspy.Example, prediction: dspy.Prediction, trace: Any = None) -> float:
        score = self._metric(gold, prediction).score
        if trace is not None and score == 1:  # only the teacher's solutions come with a trace
            self._verified.add(gold.slug)
        return score

    def on_evaluate_end(self, call_id: str, outputs: Any, exception: Exception | None = None) -> None:
        if outputs is not None:
            self._best = max(self._best or 0, outputs.score / 100)
            self._progress.scored(self._best)

    def _choose_the_gold_demos(self, predictor: dspy.Predict) -> None:
        """DSPy draws them at random. The next in our order show other constructions than the teacher's demos."""
        solved = list(filter(is_solved_by_teacher, predictor.demos))
        places = max(len(solved), self._budget.labeled)
        corrected = self._corrected(most=min(self._budget.labeled, places - 1 if solved else places))
        demos = solved[: places - len(corrected)] + corrected
        unused = [example for example in self._closed if all(example.passage != demo.passage for demo in demos)]
        predictor.demos = demos + unused[: max(0, self._budget.labeled - len(demos))]

    def _corrected(self, most: int) -> list[dspy.Example]:
        """A scholar's own sentences that the teacher gets wrong. They teach what its solutions cannot."""
        if not (self._stage.trains_on_own_gold and self._budget.bootstrapped):
            return []

        def teacher_errs(example: dspy.Example) -> bool:
            answer = answer_of(self.teacher_program, self._stage.solver, **example.inputs())
            return answer is not None and self._metric(example, answer).score < 1

        return list(islice(filter(teacher_errs, self._closed), most))

    def review(self, optimized: dspy.Module) -> dspy.Module:
        """Record which demos were found. Raises if there were none to choose from."""
        if not self._budget.searches:
            self._choose_the_gold_demos(optimized.predict)
        budget = self._budget
        demos = optimized.predict.demos
        tried = self._stage.solver.asked if budget.bootstrapped else 0
        refusals = self._stage.solver.refusals() if tried else []
        self.proposals.drop_those_that_overflowed()
        if self.proposals.blames_the_teacher and not self.proposals.accepted:
            raise self.proposals.failure()
        attached = sum(map(is_solved_by_teacher, demos))
        summary = self._stage.run.optimizer = DemoSummary(
            name=budget.optimizer,
            max_bootstrapped_demos=budget.bootstrapped,
            max_labeled_demos=budget.labeled,
            tried=tried,
            verified=len(self._verified),
            attached=attached,
            labeled=len(demos) - attached,
            refused=len(refusals),
            refusal_categories=sorted(set(filter(None, refusals))),
            dropped=self.proposals.dropped,
        )
        if budget.searches:
            rewritten = optimized.predict.signature.instructions != self.teacher_program.predict.signature.instructions
            summary.auto = budget.auto
            summary.validation_best = self._best
            summary.improved = rewritten or bool(demos)
        if not demos and not (budget.searches and (self._verified or budget.labeled)):
            raise StageFailed(f"no demo: none of the teacher's {tried} solutions was fully correct. {_REMEDY}")
        return optimized


@contextmanager
def demo_safeguards(stage: Stage, teacher_program: dspy.Module, metric: Metric) -> Iterator[DemoSafeguards]:
    budget = stage.plan.demos
    to_candidate, to_teacher = budget.most_requests(len(stage.training))
    busiest = stage.solver if budget.bootstrapped and not budget.searches else stage.candidate
    with stage.progress(budget.optimizer, to_candidate or to_teacher) as progress:
        busiest.watcher = progress
        safeguards = DemoSafeguards(stage, teacher_program, metric, progress)
        with asking(busiest.lm, callbacks=[safeguards], adapter=_AdviceAdapter(safeguards.proposals)):
            yield safeguards
