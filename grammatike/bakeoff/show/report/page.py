"""The report and the spreadsheet of sentences, from the decision."""

import difflib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from itertools import cycle
from statistics import fmean
from typing import Any

import dspy

from grammatike import TokenAnalysis
from grammatike.bakeoff.decision import Board, Decision, Standing
from grammatike.bakeoff.experiment import Metric
from grammatike.bakeoff.results import ResultsFolder, Run, as_text, encode_csv, mean_of, write_atomically
from grammatike.scheme import Analysis
from grammatike.tokenizer import written_type

from .. import summary, words
from ..advice import advice_of
from ..grid import grid_of
from ..screen import mismatches
from . import accuracy, columns
from .answers import answers_of, confirmed_answers, held_out_answers
from .cost_plot import CostPlot
from .document import render
from .sentences import Sentences

# Ten models and the teacher on 500 sentences. Past that, each row keeps only its worst, so that the page opens quickly.
ANALYSES_SHOWN = 5500
FEWEST_PER_ROW = 10
_SIGNS = "●◆■▲▼"
_SCORES = ("score", "field_score", "relation_score", "vu_score")
_COSTS = ["seconds", "prompt_tokens", "output_tokens"]
_ROW = ["label", "provider", "stage"]
_COLUMNS = [*_ROW, "model", "slug", "construction", "passage", "outcome", *_SCORES, "mistakes", *_COSTS, "fingerprint"]


@dataclass
class _Section:
    board: Board
    gold: Sequence[dspy.Example]
    floor: float | None
    models: list[list[Standing]]  # each one's stages together, the best model first


def write_report(folder: ResultsFolder, decision: Decision, gold_of: Callable[[Run], list[dspy.Example]]) -> None:
    import pandas as pd  # 30 MB, which only the report needs

    experiment = folder.experiment
    stages = list(dict.fromkeys([*experiment.stages, *(standing.stage for standing in decision.standings)]))
    sections = [_section(it, gold_of(it.standings[0].run), stages, experiment.metric) for it in decision.boards]
    table = pd.DataFrame([row for section in sections for row in _sentence_rows(section)], columns=_COLUMNS)
    table = table.astype(dict.fromkeys(("mistakes", "prompt_tokens", "output_tokens"), "Int64"))
    answer_sets = [*confirmed_answers(decision), *(held_out_answers(it.board, it.gold) for it in sections)]
    answer_sets.sort(key=lambda it: -len(it.each_sentence))
    sizes = [len(row.results) for answers in answer_sets for row in answers.rows]
    per_row = ANALYSES_SHOWN if sum(sizes) <= ANALYSES_SHOWN else max(FEWEST_PER_ROW, ANALYSES_SHOWN // len(sizes))
    page = render(
        "report.html",
        ["tree.js", "sentences.js"],
        title=f"Model bakeoff: {folder.csv_path.name}",
        today=datetime.now().strftime("%d %B %Y").lstrip("0"),
        version=version("grammatike"),
        folder=folder,
        decision=decision,
        grid=grid_of(decision, experiment.labels, stages),
        advice=advice_of(decision, folder),
        mismatches=list(mismatches(decision, folder)),
        sections=sections,
        answer_sets=[(answers, Sentences(answers, per_row)) for answers in answer_sets],
        signs=dict(zip(stages, cycle(_SIGNS), strict=False)),
        costs=table.groupby(_ROW)[_COSTS].mean().astype("Float64").to_dict("index"),
        per_row=per_row,
        instruction_changes=_instruction_changes,
        answers_of=answers_of,
        mean_of=mean_of,
        CostPlot=CostPlot,
        accuracy=accuracy,
        columns=columns,
        summary=summary,
        words=words,
    )
    write_atomically(folder.report_path, page)
    texts = {column: table[column].map(as_text) for column in ("label", "model", "slug", "construction", "passage")}
    text = table.assign(**texts).to_csv(index=False, float_format="%.4f", lineterminator="\r\n")
    write_atomically(folder.sentences_path, encode_csv(text))


def _section(board: Board, gold: list[dspy.Example], stages: list[str], metric: Metric) -> _Section:
    by_model = defaultdict(list)
    for standing in board.standings:
        by_model[standing.label, standing.provider].append(standing)
    models = [sorted(rows, key=lambda standing: stages.index(standing.stage)) for rows in by_model.values()]
    return _Section(board, gold, fmean(metric(it, _echo(it)).score for it in gold) if gold else None, models)


def _echo(example: dspy.Example) -> Analysis:
    """The floor: each token copied out as its own lemma, with the type that its spelling shows, and no syntax."""
    return Analysis([], [TokenAnalysis(it.id, it.text, written_type(it.text), lemma=it.text) for it in example.tokens])


def _sentence_rows(section: _Section) -> Iterator[tuple[Any, ...]]:
    passages = {example.slug: example.passage for example in section.gold}
    for standing in section.board.standings:
        for result in standing.run.examples:
            yield (
                *(standing.label, standing.provider, standing.stage, standing.run.model),
                *(result.slug, result.construction, passages.get(result.slug, ""), result.outcome),
                *(getattr(result, score) for score in _SCORES),
                len(result.mistakes) if result.outcome == "scored" else None,
                *(getattr(result.reply, cost) for cost in _COSTS),
                "{held_out}-{instructions}-{scorer}".format(**dict(standing.run.fingerprint)),
            )


def _instruction_changes(run: Run) -> list[str]:
    """The lines removed (-) and added (+)."""
    before, after = ((text or "").splitlines() for text in (run.starting_instructions, run.instructions))
    return [line for line in list(difflib.unified_diff(before, after, n=0))[2:] if not line.startswith("@@")]
