"""Running one stage: the runner, the scoring loop, and what keeps each optimizer honest."""

from .analysing import analyse_sentences, analyse_text, engine_for
from .confirming import Confirmer
from .demos import demo_safeguards
from .estimates import StageEstimate, candidate_cost, estimate_stage, lessons_cost, teacher_cost
from .gepa import gepa_safeguards
from .recorded import RecordedRow, best_row, recorded_rows
from .runner import Runner, Stage
from .scoring import fresh_program
