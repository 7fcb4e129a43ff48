"""Running one stage, one confirmation or one analysis, and what keeps each optimizer honest."""

from .analysing import analyse_with_row, analyse_with_teacher
from .confirming import Confirmer, Confirming
from .demos import demo_safeguards
from .estimates import StageEstimate, candidate_cost, estimate_stage, lessons_cost, preamble_of, teacher_cost
from .gepa import gepa_safeguards
from .recorded import RecordedRow, revive
from .runner import Runner, Stage, command_of, purpose_of, teacher_for
