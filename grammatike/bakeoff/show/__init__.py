"""What people read: the console, verdicts in words, and the HTML report."""

from .console import Console, harmless, interruptible, user_console
from .dry_run import describe_plan
from .leaderboard import publish
from .row_commands import analyse_file, confirm_rows, describe_confirming
from .summary import stage_summary, stages_left, what_was_replaced, what_was_saved
