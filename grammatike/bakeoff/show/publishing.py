"""How every run ends: the leaderboard on the console, and the report beside the results file."""

from grammatike.bakeoff.results.standings import build_leaderboard
from grammatike.bakeoff.results.store import Store
from grammatike.inputs import InputError

from .console import Console
from .leaderboard import leaderboard_lines
from .report.page import write_report


def publish(store: Store, margin: float, console: Console) -> bool:
    """True if the report is up to date."""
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
    return True
