"""The decision: each row's verdict, the choice and the next step. It reads no file and asks no model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..experiment import Experiment
from ..models import Answerer, is_same
from ..results import Confirmation, ResultRow, Run
from ..roster import TEACHER, listed_candidates
from .lineup import Contender, as_model, line_up
from .policy import Model, Step, choose, next_step
from .standings import Board, Confirmed, Standing, board_of


@dataclass(frozen=True)
class Evidence:
    runs: Sequence[Run]  # each row's latest that has scores
    confirmations: Sequence[Confirmation]
    rows: Sequence[ResultRow]  # of the results file
    teacher: Answerer | None  # as far as the settings and its latest reply show


@dataclass
class Decision:
    margin: float
    boards: list[Board] = field(default_factory=list)  # the most recently scored first
    provider: str = "huggingface"  # the one that the user has run last
    contenders: list[Contender] = field(default_factory=list)
    choice: Standing | None = None
    step: Step | None = None
    outdated: list[Confirmed] = field(default_factory=list)  # their row or their teacher has changed since
    # Where the results file and the runs part:
    unrecorded: list[ResultRow] = field(default_factory=list)
    unscored: list[ResultRow] = field(default_factory=list)
    differing: list[tuple[Run, ResultRow]] = field(default_factory=list)  # by today's scoring
    lost: list[Run] = field(default_factory=list)  # their rows are gone, or are now another model's

    @property
    def standings(self) -> list[Standing]:
        return [standing for board in self.boards for standing in board.standings]

    @property
    def confirmed(self) -> list[Standing]:
        return [standing for standing in self.standings if standing.confirmed]

    def contender(self, model: Model) -> Contender:
        return next(it for it in self.contenders if (it.label, it.provider) == (model.label, model.provider))


def decide(evidence: Evidence, margin: float, experiment: Experiment) -> Decision:
    decision = Decision(margin)
    teacher = _current_teacher(evidence)
    runs = _match_rows(decision, evidence)
    by_sentences = defaultdict(list)
    for run in runs:
        by_sentences[run.sentences].append(run)
    decision.boards = [board_of(group, teacher, margin) for group in by_sentences.values()]
    _attach_confirmations(decision, evidence.confirmations, teacher)
    keys = [*(run.key for run in runs), *(row.key for row in decision.unscored)]
    decision.provider = next((key.provider for key in keys if key.provider != TEACHER), decision.provider)
    _advise(decision, experiment)
    return decision


def _current_teacher(evidence: Evidence) -> Answerer | None:
    """The latest on record that agrees with the settings."""
    seen = [(run.finished_at, run.answerer) for run in evidence.runs if run.provider == TEACHER]
    seen += [(it.grown_at, it.teacher) for it in evidence.confirmations]
    latest_first = (answerer for _, answerer in sorted(seen, key=lambda pair: pair[0], reverse=True))
    return next((it for it in latest_first if not evidence.teacher or is_same(it, evidence.teacher)), evidence.teacher)


def _match_rows(decision: Decision, evidence: Evidence) -> list[Run]:
    """The runs that have their row in the results file, the latest first."""
    rows = {row.key: row for row in reversed(evidence.rows) if row.is_result}
    matched = []
    for run in sorted(evidence.runs, key=lambda run: run.finished_at, reverse=True):
        row = rows.get(run.key)
        if not row or not row.has_scores or row["model"] not in (run.model, ""):
            decision.lost.append(run)
            continue
        del rows[run.key]
        matched.append(run)
        if not row.shows(run.row()):
            decision.differing.append((run, row))
    decision.unrecorded = sorted((row for row in rows.values() if row.has_scores), key=lambda row: -(row.mean or 0))
    decision.unscored = [row for row in reversed(rows.values()) if not row.has_scores]
    return matched


def _attach_confirmations(decision: Decision, confirmations: Sequence[Confirmation], teacher: Answerer | None) -> None:
    """A confirmation decides while both of its answerers are current."""
    standings = {standing.run.key: standing for standing in decision.standings}
    judged = (Confirmed(it, decision.margin) for it in confirmations)
    for confirmed in sorted(judged, key=lambda it: it.weight):
        confirmation = confirmed.confirmation
        standing = standings.get(confirmation.key)
        if standing and confirmation.is_about(standing.run) and teacher and is_same(confirmation.teacher, teacher):
            standing.confirmed = confirmed
        else:
            decision.outdated.append(confirmed)


def _advise(decision: Decision, experiment: Experiment) -> None:
    latest = decision.boards[0].candidates if decision.boards else []
    earlier = [it for board in decision.boards[1:] for it in board.candidates if it.deciding]
    errors = [row.key for row in decision.unscored if row.key.provider != TEACHER]
    listed = listed_candidates(experiment.roster, decision.provider) if decision.provider != "embedded" else []
    decision.contenders = line_up([*latest, *earlier], errors, listed)
    models = [as_model(contender, decision.contenders) for contender in decision.contenders]
    choice = choose(models)
    if choice:
        decision.choice = decision.contender(choice.model).standings[choice.row.stage]
    ours = [model for model in models if model.provider == decision.provider]
    tried = [model for model in ours if model.rows or model.failed]
    # Someone who has run only models of their own may have a server with no others.
    if tried and not {model.label for model in tried} & set(experiment.labels):
        decision.step = next_step(tried, choice, decision.margin)
        if decision.step or choice:
            return
    decision.step = next_step(ours, choice, decision.margin)
