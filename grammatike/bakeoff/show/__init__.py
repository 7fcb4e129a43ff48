"""Numbers to words and pages. Nothing here asks a model or changes a result."""

from .advice import grounds
from .console import Console, harmless, interruptible, user_console
from .grid import most_promising
from .reading import what_was_read
from .report.page import write_report
from .report.text_page import text_page
from .screen import screen
from .summary import confirming_summary, stage_summary, stages_left, what_was_replaced, what_was_saved
from .words import OUTDATED, confirmed_cells, cost_words, counted
