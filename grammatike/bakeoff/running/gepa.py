"""What holds dspy.GEPA to its budget, and keeps it from hiding a failure."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dspy

from grammatike.bakeoff.models.client import StageFailed
from grammatike.bakeoff.models.engine import Engine
from grammatike.bakeoff.plan import MINIBATCH
from grammatike.bakeoff.results.records import GepaSummary

from .dspy_internals import is_format_failure, metric_calls_spent
from .runner import Progress, Stage
from .scoring import asking

_KEY_CHECK = [{"role": "user", "content": "Reply with the word OK."}]
_MOST_UNUSABLE_IN_A_ROW = 3
_GUIDANCE = (
    "The new instruction replaces the old one whole, and the assistant sees no other rule. Keep every label, "
    "the columns of both tables and one worked answer. State general rules, not answers to these sentences."
)
_FORMAT_FEEDBACK = (
    "Your output failed to parse, so it scored 0. It must end before the output limit, and give <plan>, "
    "<verbalunits> and <tokengraph>, the last two as tables with one row a line and cells between | signs."
)


class _Proposer:
    """DSPy's proposer, except that a cut-off or unreadable proposal is dropped and counted."""

    def __init__(self, teacher: Engine) -> None:
        from dspy.teleprompt.gepa import InstructionProposer  # with it come all of DSPy's optimizers

        self._propose = InstructionProposer(additional_instructions=_GUIDANCE)
        self._teacher = teacher
        self.usable = self.unusable = self._unusable_in_a_row = 0

    def __call__(self, candidate: Any, reflective_dataset: Any, components_to_update: Any) -> dict[str, str]:
        for examples in reflective_dataset.values():
            for example in filter(is_format_failure, examples):
                example["Feedback"] = _FORMAT_FEEDBACK  # DSPy's own repeats the whole prompt
        try:
            proposal = self._propose(candidate, reflective_dataset, components_to_update)
        except (dspy.AdapterParseError, ValueError):
            proposal = None
        if proposal is None or self._teacher.last_reply.cut_off:  # the JSON reader would repair a cut-off one
            self.unusable += 1
            self._unusable_in_a_row += 1
            if self._unusable_in_a_row == _MOST_UNUSABLE_IN_A_ROW:
                raise self.failure()
            return {}
        self.usable += 1
        self._unusable_in_a_row = 0
        return proposal

    def failure(self) -> StageFailed:
        self._teacher.forget(last=self._unusable_in_a_row)
        return StageFailed(
            f"teacher: its last {self._unusable_in_a_row} proposals were cut off or unreadable. "
            "Run the stage again, or set a stronger REFLECTION_MODEL."
        )


class GepaSafeguards:
    def __init__(self, stage: Stage, progress: Progress) -> None:
        self._stage, self._progress, self._budget = stage, progress, stage.plan.gepa
        self._proposer = _Proposer(stage.adviser)
        self._best = 0.0
        self.validation = stage.training[: self._budget.validation_size(len(stage.training))]

    @property
    def settings(self) -> dict[str, Any]:
        """Keyword arguments for dspy.GEPA."""
        return {
            "instruction_proposer": self._proposer,
            "reflection_minibatch_size": MINIBATCH,
            "add_format_failure_as_feedback": True,
            "use_merge": False,  # merging needs two predictors
            "num_threads": self._stage.candidate.client.concurrency,
            "track_stats": True,
            "gepa_kwargs": {"callbacks": [self], "stop_callbacks": [self._is_done]},
        }

    def on_valset_evaluated(self, event: Any) -> None:
        self._best = max(self._best, event["average_score"])
        self._progress.scored(self._best)

    def _is_done(self, state: Any) -> bool:
        """Nothing can beat a perfect score, and GEPA checks its own limit only after passing it."""
        spent = metric_calls_spent(state)
        return self._best == 1 or not self._budget.can_afford_a_proposal(spent, len(self._stage.training))

    def review(self, optimized: dspy.Module) -> dspy.Module:
        """Record how the search went. Raises if the teacher never made a usable proposal."""
        if self._proposer.unusable and not self._proposer.usable:
            raise self._proposer.failure()
        results = optimized.detailed_results
        self._stage.record.optimizer = GepaSummary(
            budget=self._budget.metric_calls,
            metric_calls=results.total_metric_calls,
            validation_size=len(self.validation),
            proposals=self._proposer.usable,
            unusable_proposals=self._proposer.unusable,
            validation_start=results.val_aggregate_scores[0],
            validation_best=results.val_aggregate_scores[results.best_idx],
            improved=results.best_idx != 0,
        )
        return optimized


@contextmanager
def gepa_safeguards(stage: Stage) -> Iterator[GepaSafeguards]:
    # Check the key now: otherwise a refused one shows only after the candidate has answered the validation set.
    stage.adviser.ask(_KEY_CHECK)
    with stage.progress("gepa", stage.plan.gepa.metric_calls) as progress, asking(stage.candidate.lm):
        stage.candidate.on_answer = progress.advance
        yield GepaSafeguards(stage, progress)
