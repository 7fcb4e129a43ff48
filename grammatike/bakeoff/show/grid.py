"""The grid: a line for each model and provider, with a blank wherever something is left to do."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..decision import GOOD, Decision, Standing
from ..roster import TEACHER
from .words import figure


@dataclass
class Line:
    label: str
    provider: str
    means: dict[str, str] = field(default_factory=dict)  # by stage
    standings: list[Standing] = field(default_factory=list)


@dataclass
class Grid:
    title: str
    groups: list[list[list[str]]]  # for each provider, a heading and then its lines
    notes: list[str]


def grid_of(decision: Decision, labels: Sequence[str], stages: Sequence[str]) -> Grid:
    lines = _lines(decision)
    stages = list(dict.fromkeys([*stages, *(stage for line in lines for stage in line.means)]))
    by_provider = defaultdict(list)
    for line in sorted(lines, key=lambda line: ([*labels, line.label].index(line.label), line.label)):
        by_provider[line.provider].append(_cells(line, stages, decision))
    teachers = by_provider.pop(TEACHER, [])
    order = sorted(by_provider, key=lambda provider: provider != decision.provider)
    groups = [[_heading(provider, stages), *by_provider[provider]] for provider in order]
    if teachers:
        groups.append([_heading(TEACHER, stages), *teachers])
    means = [mean for line in lines for mean in line.means.values()]
    notes = ["To correct: words in 100. Dollars and hours: for 1,000 sentences."]
    if any(mean.endswith("*") for mean in means):
        notes.append("* The row that its line describes.")
    if any(mean.startswith("(") for mean in means):
        notes.append("( ) Not comparable: on other sentences, or with no run record.")
    return Grid(f"Means on {decision.boards[0].held_out_name}" if decision.boards else "Means", groups, notes)


def _lines(decision: Decision) -> list[Line]:
    lines: dict[tuple[str, str], Line] = {}

    def line_of(label: str, provider: str) -> Line:
        return lines.setdefault((label, provider), Line(label, provider))

    for contender in decision.contenders:
        if not contender.standings:
            line_of(contender.label, contender.provider)
    for board in decision.boards:
        for standing in board.standings:
            line = line_of(standing.run.label, standing.provider)
            is_comparable = board is decision.boards[0]
            line.means[standing.stage] = f"{standing.mean:.3f}" if is_comparable else f"({standing.mean:.3f})"
            if is_comparable or standing.deciding:
                line.standings.append(standing)
    for row in decision.unrecorded:
        line_of(row.key.label, row.key.provider).means[row.key.stage] = f"({row['mean'][:5]})"
    for row in decision.unscored:
        line_of(row.key.label, row.key.provider).means[row.key.stage] = "error"
    for line in lines.values():
        if len(line.standings) > 1:
            line.means[most_promising(line.standings, decision).stage] += "*"
    return list(lines.values())


def most_promising(standings: Sequence[Standing], decision: Decision) -> Standing:
    """The choice, or else by verdict, which outranks a mean on a few sentences. Of good rows, the cheapest."""

    def promise(standing: Standing) -> tuple[bool, bool, float, bool, bool, float]:
        is_good = standing.verdict in GOOD
        saving = -(standing.dollars or standing.hours or 0) if is_good else 0
        is_comparable = standing.run.sentences == decision.boards[0].standings[0].run.sentences
        return standing is decision.choice, is_good, saving, standing.verdict != "behind", is_comparable, standing.mean

    return max(standings, key=promise)


def _is_priced_in_hours(provider: str) -> bool:
    return provider not in ("huggingface", TEACHER)


def _heading(provider: str, stages: Sequence[str]) -> list[str]:
    return [provider, *stages, "verdict", "to correct", "hours" if _is_priced_in_hours(provider) else "dollars", "run"]


def _cells(line: Line, stages: Sequence[str], decision: Decision) -> list[str]:
    cells = [line.label, *(line.means.get(stage, "") for stage in stages)]
    if not line.standings:
        return [*cells, "", "", "", ""]
    standing = most_promising(line.standings, decision)
    last_run = max(it.run.finished_at for it in line.standings).astimezone()
    return [*cells, *_facts(standing, decision), f"{last_run.day} {last_run:%b}"]


def _facts(standing: Standing, decision: Decision) -> Iterator[str]:
    is_the_mark = standing is decision.boards[0].teacher
    yield "mark" if is_the_mark else "" if standing.provider == TEACHER else standing.verdict or ""
    yield "" if standing.words_to_correct is None else f"{standing.words_to_correct:.0f}"
    yield figure(standing.hours if _is_priced_in_hours(standing.provider) else standing.dollars)
