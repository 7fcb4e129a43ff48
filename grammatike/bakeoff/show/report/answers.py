"""Answers to one set of sentences, by several rows: the matter of the tables of weaknesses, and of the trees."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import dspy

from grammatike.bakeoff.decision import Board, Confirmed, Decision, Standing
from grammatike.bakeoff.results import ExampleResult, Key, by_construction, failures, gold_of_pair
from grammatike.bakeoff.roster import TEACHER


@dataclass
class Answers:
    """One row's."""

    key: Key
    results: Sequence[ExampleResult]

    @cached_property
    def constructions(self) -> dict:
        return by_construction(self.results)

    @property
    def failed(self) -> int:
        return len(failures(self.results))


@dataclass
class AnswerSet:
    name: str
    gold: Sequence[dspy.Example]
    rows: list[Answers]

    @cached_property
    def each_sentence(self) -> list[ExampleResult]:
        """One result for each. A confirmed row has answered only as many as its verdict took."""
        return list({result.slug: result for row in self.rows for result in row.results}.values())

    @cached_property
    def constructions(self) -> dict:
        return by_construction(self.each_sentence)

    @property
    def candidates(self) -> list[Answers]:
        return [row for row in self.rows if row.key.provider != TEACHER] or self.rows


def answers_of(standing: Standing) -> Answers:
    return Answers(Key(standing.label, standing.provider, standing.stage), standing.run.examples)


def held_out_answers(board: Board, gold: Sequence[dspy.Example]) -> AnswerSet:
    return AnswerSet(board.held_out_name, gold, list(map(answers_of, board.standings)))


def confirmed_answers(decision: Decision) -> list[AnswerSet]:
    """For each source, the confirmed rows beside the teacher. The largest first."""
    by_source = defaultdict(list)
    for standing in decision.standings:
        if standing.confirmed:
            by_source[standing.confirmed.confirmation.source_name].append(standing.confirmed)
    return sorted(map(_answer_set, by_source.values()), key=lambda it: -len(it.gold))


def _answer_set(confirmed: Iterable[Confirmed]) -> AnswerSet:
    confirmations = [it.confirmation for it in confirmed]
    oldest_first = sorted(confirmations, key=lambda it: it.grown_at)
    pairs = {pair.ours.slug: pair for it in oldest_first for pair in it.pairs}
    rows = [
        Answers(it.key, [result for result in it.ours if result.passage == pairs[result.slug].ours.passage])
        for it in confirmations
    ]
    teacher = Key(confirmations[0].teacher.model.rpartition("/")[2], TEACHER, "baseline")
    rows.append(Answers(teacher, [pair.teachers for pair in pairs.values()]))
    name = f"{len(pairs)} sentences of {confirmations[0].source_name}"
    return AnswerSet(name, list(map(gold_of_pair, pairs.values())), rows)
