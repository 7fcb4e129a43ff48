"""The standings in words, for both the console and the report."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..plan import Instructions
from ..results import Board, Leaderboard, RunRecord, Standing
from ..roster import TEACHER
from ..stats import MOST_SENTENCES, Verdict


@dataclass(frozen=True)
class Column:
    title: str
    cell: Callable[[Standing], str]
    is_number: bool = True


def _needed(verdict: Verdict) -> str:
    return f"needs about {verdict.sentences_needed:,}" if verdict.sentences_needed else f"needs over {MOST_SENTENCES:,}"


def _difference(verdict: Verdict | None) -> str:
    return f"{verdict.difference:+.3f}" + ("?" if verdict.kind == "undecided" else "") if verdict else ""


def _ill_formed(standing: Standing) -> str:
    trouble = standing.record.trouble()
    return f"{max(0.01, trouble.ill_formed_rows / trouble.rows):.0%}" if trouble.ill_formed_rows else ""


def _instructions(standing: Standing) -> str:
    record = standing.record
    is_stock = record.fingerprint.instructions == Instructions().digest
    return "" if is_stock else f"{record.instructions_file or 'earlier'} ({record.fingerprint.instructions[:4]})"


def _teacher_words(standing: Standing) -> str:
    verdict = standing.against_teacher
    if verdict is None:
        return ""
    if verdict.kind == "ahead":
        return f"ahead by {verdict.difference:.3f}"
    if verdict.kind == "undecided" and verdict.is_tied:
        return f"tied ({_needed(verdict)} to be sure)"
    if verdict.kind == "undecided":
        return f"too few to tell ({_needed(verdict)})"
    if verdict.kind == "as good":
        return f"as good, within {standing.margin:g}"
    return f"behind by {-verdict.difference:.3f}"


def _ranking_words(standing: Standing) -> str:
    verdict = standing.against_next
    if verdict is None:
        return ""
    if verdict.is_tied:
        return f"tied with {standing.next_name}"
    return (
        f"too close to call with {standing.next_name}"
        if verdict.kind == "undecided"
        else f"ahead of {standing.next_name}"
    )


def figure(value: float | None) -> str:
    """An estimate, to no more places than it deserves."""
    if not value:
        return "" if value is None else "0"
    return f"{value:,.0f}" if value >= 10 else f"{value:.2f}" if value >= 0.01 else "<0.01"


def _to_correct(standing: Standing) -> str:
    return "" if (words := standing.words_to_correct) is None else f"{words:.0f}"


_COLUMNS = (
    Column("mean", lambda standing: f"{standing.mean:.3f}"),
    Column("95% interval", lambda standing: "{:.2f} to {:.2f}".format(*standing.interval) if standing.interval else ""),
    Column("against the teacher", _teacher_words, is_number=False),
    Column("wholly right", lambda standing: f"{standing.wholly_right} of {len(standing.scores)}"),
    Column("to correct", _to_correct),
    Column("dollars", lambda standing: figure(standing.dollars)),
    Column("hours", lambda standing: figure(standing.hours)),
    Column("failed", lambda standing: str(standing.failed or "")),
    Column("ill-formed", _ill_formed),
    Column("gain", lambda standing: _difference(standing.gain)),
    Column("gap closed", lambda standing: "" if standing.gap_closed is None else f"{standing.gap_closed:.0%}"),
    Column("against stock", lambda standing: _difference(standing.against_stock)),
    Column("instructions", _instructions, is_number=False),
    Column("served by", lambda standing: standing.record.serving.provider or "", is_number=False),
    Column("against the next candidate", _ranking_words, is_number=False),
)


def columns(board: Board) -> list[Column]:
    """Those that some row has a value for."""
    return [column for column in _COLUMNS if any(map(column.cell, board.standings))]


def footnotes(board: Board) -> Iterator[str]:
    if board.floor is not None:
        yield f"The floor is {board.floor:.3f}: what echoing the tokens with no analysis scores."
    yield "To correct: words in a hundred. Dollars and hours: for 1,000 sentences, estimated where possible."
    if (share := board.standings[0].record.share_scored) < 1:
        yield f"{share:.0%} of the words' relations are scored. The gold leaves the rest, the harder ones, open."
    if any("?" in _difference(it.gain) + _difference(it.against_stock) for it in board.standings):
        yield "A difference marked ? could be chance."
    if any(map(_ill_formed, board.standings)):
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
