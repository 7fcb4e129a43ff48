"""What is on disk, and the standings that follow from it, as numbers."""

from .costs import REAL_SENTENCE_WORDS, Cost, cost_of, sentence_cost
from .csv_file import require_writable
from .files import file_name, write_atomically, write_unless_edited
from .records import FORMAT_VERSION, DemoSummary, ExampleResult, Fingerprint, GepaSummary, Key, RunRecord
from .rescoring import Rescorer
from .scores import REASONS, Metric, failure_of, score_answer, score_reply, scorer_version
from .spreadsheet import as_text, encode_csv
from .standings import Board, Leaderboard, Standing, build_leaderboard
from .store import DEFAULT_OUT, Replaced, Store
