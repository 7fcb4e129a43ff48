"""How every run ends: the leaderboard on the console, and the report beside the results file."""

from importlib import import_module
from threading import Timer

from ..inputs import InputError
from .console import Console
from .leaderboard import build_leaderboard
from .leaderboard_text import leaderboard_lines
from .store import Store


def merge_kept_stages(store: Store, console: Console) -> bool:
    """True if every finished stage is now in the results file."""
    try:
        store.merge_pending()
    except (InputError, OSError) as error:
        console.say(
            f"  {store.csv_path} could not be updated: {error}",
            "  Close it in any spreadsheet. Finished stages are kept: the next run, or --report, merges them.",
        )
        return False
    return True


def load_report_meanwhile() -> None:
    """Import pandas and compile the templates, half a second's work, while the first replies are awaited."""
    Timer(0.3, import_module, [".report.page", __package__]).start()


def publish(store: Store, margin: float, console: Console) -> bool:
    """True if the results file and the report are both up to date."""
    from .report.page import write_report

    merged = merge_kept_stages(store, console)
    try:
        with store.locked():  # or a slower invocation could replace a newer report
            leaderboard = build_leaderboard(store, margin)
            console.say(*leaderboard_lines(leaderboard))
            if lost := store.records_without_rows():
                names = ", ".join(f"{record.label} ({record.provider}, {record.stage})" for record in lost)
                console.say(f"\nScored, but no longer in {store.csv_path}: {names}. --restore puts them back.")
            write_report(store, leaderboard)
    except (InputError, OSError) as error:
        console.say(
            f"The report could not be refreshed: {error}", "Close any file of it that is open, then run --report."
        )
        return False
    console.say(f"\nResults: {store.csv_path}", f"Report:  {store.report_path}")
    return merged
