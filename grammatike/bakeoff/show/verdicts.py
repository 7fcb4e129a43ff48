"""The standings in words, for both the console and the report."""

from collections.abc import Iterator

from ..plan import Instructions
from ..results import Board, Leaderboard, RunRecord, Standing
from ..roster import TEACHER
from ..stats import MOST_SENTENCES, Verdict


def columns(board: Board) -> dict[str, list[str]]:
    """By title, those that some row has a value for."""
    rows = list(map(_cells, board.standings))
    return {title: cells for title in rows[0] if any(cells := [row[title] for row in rows])}


def _cells(standing: Standing) -> dict[str, str]:
    record, trouble, instructions = standing.record, standing.record.trouble(), standing.record.fingerprint.instructions
    is_stock = instructions == Instructions().digest
    return {
        "mean": f"{standing.mean:.3f}",
        "95% interval": "{:.2f} to {:.2f}".format(*standing.interval) if standing.interval else "",
        "against the teacher": _teacher_words(it, standing.margin) if (it := standing.against_teacher) else "",
        "wholly right": f"{standing.wholly_right} of {len(standing.scores)}",
        "to correct": "" if standing.words_to_correct is None else f"{standing.words_to_correct:.0f}",
        "dollars": figure(standing.dollars),
        "hours": figure(standing.hours),
        "failed": str(standing.failed or ""),
        "ill-formed": f"{max(0.01, trouble.ill_formed_rows / trouble.rows):.0%}" if trouble.ill_formed_rows else "",
        "gain": _difference(standing.gain),
        "gap closed": "" if standing.gap_closed is None else f"{standing.gap_closed:.0%}",
        "against stock": _difference(standing.against_stock),
        "instructions": "" if is_stock else f"{record.instructions_file or 'earlier'} ({instructions[:4]})",
        "served by": record.serving.provider or "",
        "against the next candidate": f"{_ranking(it)} {standing.next_name}" if (it := standing.against_next) else "",
    }


def _difference(verdict: Verdict | None) -> str:
    return f"{verdict.difference:+.3f}" + ("?" if verdict.kind == "undecided" else "") if verdict else ""


def _teacher_words(verdict: Verdict, margin: float) -> str:
    if verdict.kind == "undecided":
        needed = f"about {verdict.sentences_needed:,}" if verdict.sentences_needed else f"over {MOST_SENTENCES:,}"
        return f"tied (needs {needed} to be sure)" if verdict.is_tied else f"too few to tell (needs {needed})"
    by_how_much = f"{verdict.kind} by {abs(verdict.difference):.3f}"
    return f"as good, within {margin:g}" if verdict.kind == "as good" else by_how_much


def _ranking(verdict: Verdict) -> str:
    return "tied with" if verdict.is_tied else "too close to call with" if verdict.kind == "undecided" else "ahead of"


def figure(value: float | None) -> str:
    """An estimate, to no more places than it deserves."""
    if not value:
        return "" if value is None else "0"
    return f"{value:,.0f}" if value >= 10 else f"{value:.2f}" if value >= 0.01 else "<0.01"


def footnotes(board: Board) -> Iterator[str]:
    if board.floor is not None:
        yield f"The floor is {board.floor:.3f}: what echoing the tokens with no analysis scores."
    yield "To correct: words in a hundred. Dollars and hours: for 1,000 sentences, estimated where possible."
    if (share := board.standings[0].record.share_scored) < 1:
        yield f"{share:.0%} of the words' relations are scored. The gold leaves the rest, the harder ones, open."
    if any("?" in _difference(it.gain) + _difference(it.against_stock) for it in board.standings):
        yield "A difference marked ? could be chance."
    if any(standing.record.trouble().ill_formed_rows for standing in board.standings):
        yield "Ill-formed: rows that are lost or shifted, or have an unknown label or a link to nowhere."
    for standing in board.standings:
        if standing.no_gain_because:
            yield f"No gain is shown for {standing.name}: {standing.no_gain_because}."
        if standing.record.instructions_file and not standing.against_stock and standing.provider != TEACHER:
            yield f"{standing.name} has no stock row of the same model, stage and settings to be compared with."


def mismatches(leaderboard: Leaderboard, csv_name: str) -> Iterator[str]:
    """Where the results file and the run records part."""
    if leaderboard.differing:
        yield f"Scored by today's gold, reader and metric, these differ from {csv_name}. --restore writes them there."
        for record, row in leaderboard.differing:
            was, now = row["mean"], record.row()["mean"]
            yield f"  {record.key}: {now}, " + ("in its other figures" if was == now else f"where the file has {was}")
    if leaderboard.lost:
        names = ", ".join(str(record.key) for record in leaderboard.lost)
        yield f"Scored, but no longer in {csv_name}: {names}. --restore puts them back."


def confirmation_words(record: RunRecord) -> str:
    test, margin = record.test, record.margin
    claim = {
        "ahead": "ahead of the teacher",
        "as good": f"as good as the teacher, within {margin:g},",
        "behind": f"behind the teacher, by more than {margin:g},",
        "open": "still open (a higher --limit goes on)",
    }[test.outcome]
    low, high = test.interval()
    tied = ", tied on every one" if not any(test.differences) else ""
    return (
        f"{claim} after {len(record.examples)} sentences of {record.held_out_name}{tied}. "
        f"It scored {record.mean():.3f} and the teacher, {record.teacher_model}, {record.teacher_mean:.3f}; "
        f"the difference is between {low:+.3f} and {high:+.3f}. "
        f"{record.share_scored:.0%} of the words' relations were scored."
    )
