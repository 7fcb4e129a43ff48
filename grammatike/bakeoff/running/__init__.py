"""Running one stage, one confirmation or one analysis, and what keeps each optimizer honest."""

from .analysing import analyse_with_row, analyse_with_teacher
from .confirming import Confirmer, Confirming
from .demos import demo_safeguards
from .estimates import (
    Estimate,
    StageEstimate,
    candidate_estimate,
    ceiling,
    estimate_stage,
    lessons_estimate,
    preamble_of,
    question_about,
    teacher_estimate,
)
from .gepa import gepa_safeguards
from .recorded import RecordedRow, revive
from .runner import Runner, Stage, command_of, purpose_of, teacher_for
