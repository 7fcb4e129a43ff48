"""The gepa stage: dspy.GEPA, held to its budget and not allowed to hide a failure."""

from types import SimpleNamespace
from typing import Any

import dspy
from dspy.teleprompt.gepa.instruction_proposal import InstructionProposer
from dspy.utils.exceptions import AdapterParseError

from ..gepa_metric import syntax_metric
from .budgets import MINIBATCH, GepaBudget
from .model import StageFailed
from .scoring import asking
from .session import Session
from .stage_run import StageRun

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


class _Proposer(InstructionProposer):
    """DSPy's proposer, except that a cut-off or unreadable proposal is dropped and counted."""

    def __init__(self, teacher: Session) -> None:
        super().__init__(additional_instructions=_GUIDANCE)
        self._teacher = teacher
        self.usable = self.unusable = self._unusable_in_a_row = 0

    def __call__(self, candidate: Any, reflective_dataset: Any, components_to_update: Any) -> dict[str, str]:
        for examples in reflective_dataset.values():
            for example in examples:
                if isinstance(example["Generated Outputs"], str):  # DSPy's own feedback repeats the whole prompt
                    example["Feedback"] = _FORMAT_FEEDBACK
        try:
            proposal = super().__call__(candidate, reflective_dataset, components_to_update)
        except (AdapterParseError, ValueError):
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


def rewrite_instructions(program: Any, run: StageRun, budget: GepaBudget) -> Any:
    teacher = run.teacher_for_advice()
    teacher.ask(_KEY_CHECK)  # or a refused key shows only after the candidate has worked through the validation set
    proposer = _Proposer(teacher)
    training = run.training
    validation = training[: budget.validation_size(len(training))]
    with run.console.progress("gepa", budget.metric_calls) as progress, asking(run.candidate.lm):
        run.candidate.on_answer = progress.advance
        listener = SimpleNamespace(on_valset_evaluated=lambda event: progress.scored(event["average_score"]))
        optimizer = dspy.GEPA(
            metric=syntax_metric,
            max_metric_calls=budget.metric_calls,
            reflection_lm=teacher.lm,
            instruction_proposer=proposer,
            reflection_minibatch_size=MINIBATCH,
            add_format_failure_as_feedback=True,
            use_merge=False,  # merging needs two predictors
            num_threads=run.candidate.model.concurrency,
            track_stats=True,
            gepa_kwargs={
                "callbacks": [listener],
                # GEPA's own limit is checked only after it has been passed.
                "stop_callbacks": [
                    lambda state: not budget.can_afford_a_proposal(state.total_num_evals, len(training))
                ],
            },
        )
        optimized = optimizer.compile(program, trainset=training, valset=validation)
    if proposer.unusable and not proposer.usable:
        raise proposer.failure()
    _describe(run, optimized.detailed_results, proposer, budget, len(validation))
    return optimized


def _describe(run: StageRun, results: Any, proposer: _Proposer, budget: GepaBudget, validation_size: int) -> None:
    start, best = results.val_aggregate_scores[0], results.val_aggregate_scores[results.best_idx]
    run.facts |= {
        "name": "gepa",
        "budget": budget.metric_calls,
        "metric_calls": results.total_metric_calls,
        "validation_size": validation_size,
        "proposals": proposer.usable,
        "unusable_proposals": proposer.unusable,
        "validation_start": start,
        "validation_best": best,
        "improved": results.best_idx != 0,
    }
    dropped = f" ({proposer.unusable} more were cut off or unreadable)" if proposer.unusable else ""
    run.notes.append(
        f"GEPA tried {proposer.usable} proposals{dropped} in {results.total_metric_calls} of {budget.metric_calls} "
        f"metric calls. On {validation_size} training sentences the score went from {start:.3f} to {best:.3f}."
    )
    if results.best_idx == 0:
        run.notes.append("No proposal beat the starting instructions, so this row scores them unchanged.")
