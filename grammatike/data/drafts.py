"""A model's analysis as a draft of gold, with every faulty cell open, and such drafts as a gold file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import dspy

from ..remarks import Remarks, remarks_on, remarks_on_open_cells
from ..scheme import IMPLIED_TYPES, OPEN, Analysis, Token, TokenAnalysis, VerbalExpression
from ..spelling import letters
from ..tokenizer import tokenize, written_type
from ..validation import Problem, find_problems
from .gold_file import gold_example, write_gold
from .sentence import Sentence

_OPENED: dict[str, dict[str, Any]] = {
    "tokentype": {"tokentype": OPEN},
    "lemma": {"lemma": OPEN},
    "relation": {"relationship1": OPEN, "relatedtoken1": None, "relationship2": None, "relatedtoken2": None},
    "unit": {"verbalunitid": OPEN},
    "no unit": {"verbalunitid": OPEN},
}
_open_unit = partial(VerbalExpression, syntactic_type=OPEN)
_ABOUT_THE_COMMENTS = (
    "# A comment says what was wrong in the model's answer for the sentence below it.\n"
    "# Each such cell has been put right where the spelling settles it, and is otherwise ?.\n"
)


@dataclass(frozen=True)
class Draft:
    sentence: Sentence
    analysis: dspy.Example | None = None  # with `verbalunits` and `tokengraph`; None if the sentence failed
    findings: list[str] = field(default_factory=list)
    failure: str = ""
    remarks: Remarks = field(default_factory=dict)  # the findings, for a reader


def draft_of_gold(example: dspy.Example) -> Draft:
    sentence = Sentence(re.sub(r" \(\d+\)$", "", example.slug), example.slug, example.passage)
    return Draft(sentence, example, remarks=remarks_on_open_cells(example))


def draft(sentence: Sentence, answer: Analysis) -> Draft:
    tokens = tokenize(sentence.passage)
    rows = _a_row_for_each(tokens, answer)
    units = {unit.id: unit for unit in answer.verbalunits if unit.id in rows}
    units |= {row.id: _open_unit(row.id) for row in rows.values() if row.has_open_relations and row.id not in units}
    found = list(find_problems(tokens, answer))
    remarks = {at: said for at, said in remarks_on(found, tokens, answer).items() if at in rows or not at}
    while True:  # each round opens a cell, and an open cell is never at fault
        analysis = gold_example(sentence.slug, "unclassified", sentence.passage, units.values(), rows.values())
        if not (problems := found and list(find_problems(tokens, analysis))):
            return Draft(sentence, analysis, [problem.message for problem in found], remarks=remarks)
        for problem in [problem for problem in problems if "unit" not in problem.cell] or problems:
            _open(problem, rows, units)


def _a_row_for_each(tokens: Sequence[Token], answer: Analysis) -> dict[str, TokenAnalysis]:
    given = {row.id: row for row in reversed(answer.tokengraph)}
    rows = {}
    for token in tokens:
        row = given.get(token.id)
        if written_type(token.text) == "punctuation":
            row = TokenAnalysis(id=token.id, tokentype="punctuation")
        elif row is None or letters(row.token or "") != letters(token.text):
            row = TokenAnalysis(id=token.id, tokentype=OPEN, lemma=OPEN, verbalunitid=OPEN, relationship1=OPEN)
        rows[token.id] = row if row.token == token.text else replace(row, token=token.text)
        for added in reversed(given.values()):
            if added.id.startswith(f"{token.id}_implied") and added.tokentype in IMPLIED_TYPES:
                rows[added.id] = replace(added, token=None, lemma=None)
    return rows


def _open(problem: Problem, rows: dict[str, TokenAnalysis], units: dict[str, VerbalExpression]) -> None:
    if problem.cell == "anchor":
        anchor = problem.id or next(row.id for row in rows.values() if row.tokentype != "punctuation")
        units[anchor] = _open_unit(anchor)
        if rows[anchor].tokentype == "punctuation":
            del units[anchor]
    else:
        rows[problem.id] = replace(rows[problem.id], **_OPENED[problem.cell])


def as_gold_file(drafts: Sequence[Draft], labelling: str) -> str:
    analysed = [it.analysis for it in drafts if it.analysis is not None]
    notes = {it.sentence.slug: it.findings for it in drafts}
    failed = [f"{it.sentence.slug}: {it.sentence.passage} ({it.failure})" for it in drafts if it.failure]
    comments = "".join(f"# Not analysed, {' '.join(line.split())}\n" for line in failed)
    return f"{_ABOUT_THE_COMMENTS}{write_gold(analysed, labelling, notes)}\n{comments}"
