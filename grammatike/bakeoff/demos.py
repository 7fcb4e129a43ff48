"""The bootstrap stage: the teacher's fully correct solutions become the candidate's worked examples."""

import sys
from typing import Any

import dspy
from dspy.utils.callback import BaseCallback
from dspy.utils.exceptions import AdapterParseError

from ..gepa_metric import syntax_metric
from .budgets import DemoBudget
from .console import Progress
from .model import StageFailed
from .scoring import asking, fresh_program
from .stage_run import StageRun


def attach_demos(program: Any, run: StageRun, budget: DemoBudget) -> Any:
    solver = run.teacher_for_solutions()
    verified: set[str] = set()

    def metric(gold: Any, pred: Any, trace: Any = None) -> float:
        score = syntax_metric(gold, pred).score
        if trace is not None and score == 1:  # only the teacher's solutions come with a trace
            verified.add(gold.slug)
        return score

    # Marked as compiled, the teacher's program gets no demos. Its prompts are then the same under any limits.
    teacher_program = fresh_program()
    teacher_program._compiled = True
    settings = {
        "metric": metric,
        "metric_threshold": 1.0,
        "teacher_settings": {"lm": solver.lm},
        "max_bootstrapped_demos": budget.bootstrapped,
        "max_labeled_demos": budget.labeled,
        "max_errors": sys.maxsize,  # an unreadable reply is a wrong answer; real failures are StageFailed
    }
    candidate_requests, teacher_requests = budget.most_requests(len(run.training))
    with run.console.progress(budget.optimizer, candidate_requests or teacher_requests) as progress:
        if budget.optimizer == "miprov2":
            optimized = _search(program, teacher_program, run, settings, budget.auto, progress)
        else:
            solver.on_answer = progress.advance
            with asking(solver.lm):
                optimizer = dspy.BootstrapFewShot(**settings)
                optimized = optimizer.compile(program, teacher=teacher_program, trainset=run.training)

    demos = optimized.predict.demos
    attached = sum(bool(demo.get("augmented")) for demo in demos)
    counts = {"tried": solver.asked, "verified": len(verified), "attached": attached, "labeled": len(demos) - attached}
    run.facts |= {
        "name": budget.optimizer,
        "max_bootstrapped_demos": budget.bootstrapped,
        "max_labeled_demos": budget.labeled,
    }
    run.facts |= counts
    run.notes.append(
        "Teacher's solutions: {tried} tried, {verified} verified, {attached} attached, "
        "beside {labeled} demos from the gold set.".format(**counts)
    )
    if not demos and (budget.optimizer != "miprov2" or not (verified or budget.labeled)):
        raise StageFailed(
            f"no demo: none of the teacher's {solver.asked} solutions was fully correct. "
            "Set a stronger REFLECTION_MODEL, delete teacher_solutions.jsonl to have it try again, "
            "or allow gold demos with --max-labeled-demos."
        )
    return optimized


class _BestScore(BaseCallback):
    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    def on_evaluate_end(self, call_id: str, outputs: Any, exception: Exception | None = None) -> None:
        if outputs is not None:
            self._progress.scored(outputs.score / 100)


def _search(
    program: Any, teacher_program: Any, run: StageRun, settings: dict[str, Any], auto: str, progress: Progress
) -> Any:
    """MIPROv2, which tries sets of demos and new instructions on the candidate itself."""
    adviser = run.teacher_for_advice()
    run.candidate.on_answer = progress.advance
    optimizer = dspy.MIPROv2(
        **settings,
        auto=auto,
        prompt_model=adviser.lm,
        task_model=run.candidate.lm,
        num_threads=run.candidate.model.concurrency,
    )
    try:
        with asking(run.candidate.lm, callbacks=[_BestScore(progress)]):
            # Having the teacher describe a one-step program would triple its requests, for nothing.
            optimized = optimizer.compile(
                program, teacher=teacher_program, trainset=run.training, program_aware_proposer=False
            )
    except AdapterParseError:
        adviser.forget(last=1)
        raise StageFailed(
            "teacher: its proposal was cut off or unreadable. Run this again, or set a stronger REFLECTION_MODEL."
        ) from None
    rewritten = optimized.predict.signature.instructions != program.predict.signature.instructions
    run.facts |= {
        "auto": auto,
        "validation_best": progress.best,
        "improved": rewritten or bool(optimized.predict.demos),
    }
    if not run.facts["improved"]:
        run.notes.append("No trial beat the starting prompt, so this row scores it unchanged.")
    return optimized
