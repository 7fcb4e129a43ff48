"""What is on disk: runs, confirmations, and the files that are written from them."""

from .analyses import write_analysis
from .confirmations import Confirmation, Pair
from .csv_file import ResultRow, ResultsTable, read_results, require_writable
from .files import file_name, write_atomically
from .folder import DEFAULT_OUT, ResultsFolder
from .merging import Replaced, ReplacedProgram, ReplacedScores, merge_confirmed, merge_new_runs, restore
from .migration import migrate
from .rescoring import Gold, Rescorer, gold_of_pair, rescored
from .runs import (
    DemoSummary,
    ExampleResult,
    Fingerprint,
    GepaSummary,
    Key,
    Named,
    Run,
    RunSummary,
    by_construction,
    failures,
    mean_of,
    score_cells,
    share_scored,
    total_trouble,
)
from .scores import answer_in, score_answer, score_stored_reply, scorer_version, why_it_failed
from .spreadsheet import as_text, encode_csv
