"""The choice and the next step, in words."""

from dataclasses import dataclass

from ..decision import (
    BOTH,
    REAL_SENTENCE_WORDS,
    Contender,
    Cost,
    Decision,
    Standing,
    Step,
    cost_of,
    gap_of,
    likely_price,
    sentence_cost,
    words_to_correct,
)
from ..plan import MINIBATCH, GepaBudget
from ..results import ResultsFolder
from ..roster import TEACHER
from .grid import most_promising
from .next_command import NextCommand
from .words import cost_words, counted, figure, verdict_words

_USUAL_TRAINING = 22
_ERRORS_NAMED = 3


@dataclass
class Advice:
    choice: list[str]  # paragraphs
    step: str
    commands: list[str]


def advice_of(decision: Decision, folder: ResultsFolder) -> Advice:
    choice = choice_words(decision)
    commands = NextCommand(decision, folder)
    if decision.step:
        return Advice(choice, _step_words(decision.step, decision), commands.for_step(decision.step))
    errors = [str(row.key) for row in decision.unscored]
    more = f" and {len(errors) - _ERRORS_NAMED} more" if len(errors) > _ERRORS_NAMED else ""
    but = f", but what ended in an error: {', '.join(errors[:_ERRORS_NAMED])}{more}" if errors else ""
    if decision.choice:
        return Advice(
            choice, "Nothing cheaper is left to try. Next, put it to work:", commands.for_use(decision.choice)
        )
    return Advice(
        choice, f"Nothing is left to try{but}. Keep the teacher, or add a model with --model and --label.", []
    )


def choice_words(decision: Decision) -> list[str]:
    if choice := decision.choice:
        title = "The choice so far" if decision.step else "The choice"
        return [f"{title}: {choice.name} is {grounds(choice, decision)}.", _both_sides(choice, decision)]
    if not (decision.boards and decision.boards[0].candidates):
        return ["No candidate has scores yet."]
    best = most_promising(decision.boards[0].candidates, decision)
    nearest = f"The best so far is {best.name}, with a mean of {best.mean:.3f}."
    return [f"No model is yet shown to be as good as the teacher. {nearest}", _both_sides(best, decision)]


def grounds(standing: Standing, decision: Decision) -> str:
    sentences = standing.run.held_out_name
    if standing.deciding:
        confirmation = standing.deciding.confirmation
        sentences = f"{counted(len(confirmation.pairs), 'sentence')} of {confirmation.source_name}"
    return f"{verdict_words(standing.verdict, decision.margin)}, on {sentences}"


def _both_sides(standing: Standing, decision: Decision) -> str:
    """Within the margin, a model can still leave twice as much to correct."""
    teacher = next(board.teacher for board in decision.boards if any(it is standing for it in board.standings))
    teachers_words = teacher.words_to_correct if teacher else None
    teachers_price = _thousand(teacher) if teacher else ""
    if standing.deciding:
        confirmation = standing.deciding.confirmation
        teachers_words = words_to_correct(confirmation.teachers)
        cost = cost_of(confirmation.teachers, confirmation.teacher_price, REAL_SENTENCE_WORDS).times(1000)
        teachers_price = teachers_price or (f"${figure(cost.dollars)}" if cost.dollars else "")
    words = f"Words to correct in 100: {standing.words_to_correct or 0:.0f}"
    price = f"For 1,000 sentences: {_thousand(standing) or 'price unknown'}"
    if teachers_words is None:
        return f"{words}. {price}."
    return f"{words}, and the teacher {teachers_words:.0f}. {price}, and the teacher {teachers_price or 'unknown'}."


def _thousand(standing: Standing) -> str:
    if standing.run.is_local:
        return f"{figure(standing.hours)} hours"
    return "" if standing.dollars is None else f"${figure(standing.dollars)}"


def _step_words(step: Step, decision: Decision) -> str:
    contender = decision.contender(step.models[0])
    if step.action == "teacher":
        teachers = [it for it in decision.standings if it.provider == TEACHER]
        why = "The teacher's row is of another teacher, or too many of its replies failed. " if teachers else ""
        return f"{why}Next, score the teacher, as the mark to reach:"
    if step.action == "screen":
        who = contender.label if len(step.models) == 1 else f"the {len(step.models)} models that have no row"
        return f"Next, screen {who}{_in_brackets(_screening_time(contender, decision))}:"
    cheaper = ", which is cheaper" if decision.choice else ""
    if step.action == "confirm":
        standing = contender.standings[step.stage]
        cost = cost_words(sentence_cost(standing.run).times(100), standing.run.at_once)
        estimate = cost and f"about {cost} for 100 sentences, and most need fewer"
        return f"Next, settle {standing.name} on real prose{cheaper}{_in_brackets(estimate)}:"
    what = {"bootstrap": "demos", "gepa": "gepa", BOTH: "demos on top of gepa's instructions, since both helped,"}
    gap = min(gap_of(standing) or 0 for standing in contender.standings.values())
    behind = cheaper
    if gap > 0:
        behind = f", which is {'cheaper and ' if cheaper else ''}{gap:.2f} below the teacher"
    estimate = _optimizing_cost(contender, step.stage)
    return (
        f"Next, try {what[step.stage]} for {contender.label}{behind}{_in_brackets(estimate and f'about {estimate}')}:"
    )


def _in_brackets(text: str) -> str:
    return f" ({text})" if text else ""


def _screening_time(contender: Contender, decision: Decision) -> str:
    hours = likely_price(contender, decision.contenders)
    if contender.is_hosted or not hours or not decision.boards:
        return ""
    sentences = len(decision.boards[0].standings[0].scores)
    return f"about {cost_words(Cost(seconds=hours * 3600 / 1000).times(sentences))}, judging by its size"


def _optimizing_cost(contender: Contender, stage: str) -> str:
    """The candidate's part."""
    run = next(iter(contender.standings.values())).run
    requests = len(run.examples)
    at_once = run.at_once
    if stage == "gepa":
        requests += GepaBudget.of(None, "light", _USUAL_TRAINING).metric_calls
        at_once = min(at_once, MINIBATCH)
    return cost_words(sentence_cost(run, None).times(requests), at_once)
