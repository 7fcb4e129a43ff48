"""How every run ends: the leaderboard on the console, and the report beside the results file."""

from grammatike.bakeoff.results.confirmations import confirmations
from grammatike.bakeoff.results.rescoring import Rescorer
from grammatike.bakeoff.results.standings import build_leaderboard
from grammatike.bakeoff.results.store import Store
from grammatike.bakeoff.split import Source
from grammatike.inputs import InputError

from .console import Console
from .leaderboard import leaderboard_lines
from .report.page import write_report


def publish(store: Store, gold: Source, margin: float, console: Console) -> bool:
    """True if the report is up to date."""
    try:
        with store.locked():  # or a slower invocation could replace a newer report
            rescorer = Rescorer(store, gold)
            records = rescorer.records()
            leaderboard = build_leaderboard(store.results(), records, rescorer, margin)
            leaderboard.confirmed = confirmations(store, records, margin)
            console.say(*leaderboard_lines(leaderboard, store))
            write_report(store, leaderboard)
    except (InputError, OSError) as error:
        console.say(
            f"The report could not be refreshed: {error}", "Close any file of it that is open, then run --report."
        )
        return False
    console.say(f"\nResults: {store.csv_path}", f"Report:  {store.report_path}")
    if leaderboard.confirmed:
        console.say(f"Confirmed: {store.confirmed().csv_path}")
    return True
