"""What a command does besides running stages. Each asks, stores, and then shows."""

from .analyse import analyse_file, analyse_text
from .confirm import confirm_rows
from .dry_run import describe_stages
from .selecting import RowSelection
from .workspace import Workspace
