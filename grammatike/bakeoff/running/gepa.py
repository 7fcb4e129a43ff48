"""What holds dspy.GEPA to its budget, and keeps it from hiding a failure."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dspy

from ..models import SIMPLEST_QUESTION, Watcher
from ..plan import MINIBATCH
from ..results import GepaSummary
from .dspy_internals import is_format_failure, metric_calls_spent
from .proposals import Proposals, WholeJSONAdapter
from .runner import Stage
from .scoring import asking

_MOST_UNUSABLE_IN_A_ROW = 3
_GUIDANCE = (
    "The new instruction replaces the old one whole, and the assistant sees no other rule. Keep every label, "
    "the columns of both tables and one worked answer. State general rules, not answers to these sentences."
)
_FORMAT_FEEDBACK = (
    "Your output failed to parse, so it scored 0. It must end before the output limit, and give <plan>, "
    "<verbalunits> and <tokengraph>, the last two as tables with one row a line and cells between | signs."
)


class GepaSafeguards:
    def __init__(self, stage: Stage, progress: Watcher) -> None:
        from dspy.teleprompt.gepa import InstructionProposer  # with it come all of DSPy's optimizers

        self._stage = stage
        self._progress = progress
        self._budget = stage.plan.gepa
        self._proposer = InstructionProposer(additional_instructions=_GUIDANCE, adapter=WholeJSONAdapter())
        self._proposals = Proposals(stage)
        self._best = 0.0
        self.validation = stage.training[: self._budget.validation_size(len(stage.training))]
        self.settings: dict[str, Any] = {  # for dspy.GEPA
            "instruction_proposer": self._propose,
            "reflection_minibatch_size": MINIBATCH,
            "add_format_failure_as_feedback": True,
            "use_merge": False,  # merging needs two predictors
            "num_threads": stage.candidate.client.concurrency,
            "track_stats": True,
            "gepa_kwargs": {"callbacks": [self], "stop_callbacks": [self._is_done]},
        }

    def _propose(self, candidate: Any, reflective_dataset: Any, components_to_update: Any) -> dict[str, str]:
        """DSPy's own proposal, or none if it is unfit."""
        for examples in reflective_dataset.values():
            for example in filter(is_format_failure, examples):
                example["Feedback"] = _FORMAT_FEEDBACK  # DSPy's own repeats the whole prompt
        try:
            proposal = self._proposer(candidate, reflective_dataset, components_to_update)
        except dspy.AdapterParseError, ValueError:
            proposal = {}
        return proposal if self._proposals.accept(next(iter(proposal.values()), "")) else {}

    @property
    def _teacher_is_stuck(self) -> bool:
        return self._proposals.dropped_in_a_row >= _MOST_UNUSABLE_IN_A_ROW

    def on_valset_evaluated(self, event: Any) -> None:
        self._best = max(self._best, event["average_score"])
        self._progress.scored(self._best)

    def _is_done(self, state: Any) -> bool:
        """Nothing can beat a perfect score, and GEPA checks its own limit only after passing it."""
        can_go_on = self._budget.can_afford_a_proposal(metric_calls_spent(state), len(self._stage.training))
        return self._best == 1 or self._teacher_is_stuck or not can_go_on

    def review(self, optimized: dspy.Module) -> dspy.Module:
        """The best program that fits the candidate. Raises if it is the teacher's fault that there is no better one."""
        results = optimized.detailed_results
        proposals = self._proposals
        scores = results.val_aggregate_scores
        overflowed = proposals.drop_those_that_overflowed()
        texts = [program.predict.signature.instructions for program in results.candidates]
        best = max((at for at, text in enumerate(texts) if text not in overflowed), key=lambda at: scores[at])
        if best == 0 and proposals.blames_the_teacher and (self._teacher_is_stuck or not proposals.accepted):
            raise proposals.failure()
        self._stage.run.optimizer = GepaSummary(
            budget=self._budget.metric_calls,
            metric_calls=results.total_metric_calls,
            validation_size=len(self.validation),
            proposals=len(proposals.accepted),
            unusable_proposals=proposals.dropped.total(),
            dropped=proposals.dropped,
            ended_early=self._teacher_is_stuck,
            validation_start=scores[0],
            validation_best=scores[best],
            improved=best != 0,
        )
        return results.candidates[best]


@contextmanager
def gepa_safeguards(stage: Stage) -> Iterator[GepaSafeguards]:
    # Check the key now: otherwise a refused one shows only after the candidate has answered the validation set.
    stage.adviser.ask(SIMPLEST_QUESTION)
    with stage.progress("gepa", stage.plan.gepa.metric_calls) as progress, asking(stage.candidate.lm):
        stage.candidate.watcher = progress
        yield GepaSafeguards(stage, progress)
