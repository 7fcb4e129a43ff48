"""A set of answers, sentence by sentence: the data that sentences.js draws, and the tallies of its labels."""

import base64
import json
import zlib
from typing import Any

from grammatike import VerbalExpression
from grammatike.bakeoff.results import ExampleResult
from grammatike.tables import read_table

from .accuracy import LABELS, Answer, Tally, scored_labels
from .answers import AnswerSet
from .document import own_tree, tree

INVENTED_ROWS_SHOWN = 10
REPLY_CHARACTERS_SHOWN = 6000


class Sentences:
    def __init__(self, answers: AnswerSet, per_row: int) -> None:
        """Every answer is tallied, but only each row's worst `per_row` are kept to be drawn."""
        rows = [row.results for row in answers.rows]
        self._gold = {example.slug: example for example in answers.gold}
        self._results = [{result.slug: result for result in results} for results in rows]
        self._kept = [{it.slug for it in sorted(results, key=lambda it: it.score)[:per_row]} for results in rows]
        self.tallies = [Tally() for _ in rows]
        self.in_gold = Tally()
        self.data = [sentence for result in answers.each_sentence if (sentence := self._sentence(result))]
        self.labels = [it for it in LABELS if self.in_gold.wanted[it] or any(row.false[it] for row in self.tallies)]

    def _sentence(self, first: ExampleResult) -> dict[str, Any] | None:
        gold = self._gold.get(first.slug)
        wanted = [label for row in gold.tokengraph for label in scored_labels(row)] if gold else []
        self.in_gold.wanted.update(wanted)
        marks = {}
        answers = {}
        for row, results in enumerate(self._results):
            if not (result := results.get(first.slug)):
                continue
            answer = Answer(gold.tokengraph, result) if gold and result.outcome == "scored" else None
            if answer:
                self.tallies[row].wanted.update(wanted)
                self.tallies[row].missed.update(answer.missed)
                self.tallies[row].false.update(answer.false)
            if first.slug in self._kept[row]:
                wrong = sorted({*answer.missed, *answer.false}) if answer else []
                marks[row] = {"score": result.score, "outcome": result.outcome, "wrong": wrong}
                answers[row] = _details(result, answer)
        if not marks:
            return None
        names = {"slug": first.slug, "construction": first.construction, "passage": (gold or first).passage}
        packed = _packed({"gold": own_tree(gold) if gold else None, "answers": answers})
        return names | {"labels": sorted(set(wanted)), "marks": marks, "packed": packed}


def _details(result: ExampleResult, answer: Answer | None) -> dict[str, Any]:
    details = {
        "mistakes": result.mistakes,
        "findings": result.findings,
        "failure": result.feedback if result.outcome != "scored" else "",
        "reply": _shortened(result.reply.text),
        "thinking": _shortened(result.reply.thinking),
    }
    if not answer:
        return details
    rows = [*answer.paired.items(), *((None, row) for row in answer.invented[:INVENTED_ROWS_SHOWN])]
    return details | tree(rows, read_table(VerbalExpression, result.verbalunits)[: len(rows)])


def _shortened(text: str) -> str:
    over = len(text) - REPLY_CHARACTERS_SHOWN
    return f"{text[:REPLY_CHARACTERS_SHOWN]}\n\n[{over} more characters are not shown]" if over > 0 else text


def _packed(value: Any) -> str:
    """Answers to one sentence are so alike that they shrink tenfold, and the page unpacks only those it shows."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), check_circular=False)
    return base64.b64encode(zlib.compress(text.encode(errors="replace"), 3)).decode()
