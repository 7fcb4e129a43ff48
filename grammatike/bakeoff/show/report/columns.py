"""The columns of the report's leaderboard, and their footnotes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from grammatike.bakeoff.decision import Board, Difference, Standing, words_to_correct
from grammatike.bakeoff.plan import Instructions
from grammatike.bakeoff.results import share_scored
from grammatike.bakeoff.roster import TEACHER

from ..words import figure


@dataclass(frozen=True)
class Column:
    title: str
    cell: Callable[[Standing], str]
    is_number: bool = True


def difference_words(difference: Difference | None) -> str:
    if difference is None:
        return ""
    return f"{difference.mean:+.3f}" + ("?" if difference.verdict == "open" else "")


def _verdict(standing: Standing) -> str:
    if standing.deciding:
        return f"{standing.verdict}, on {len(standing.deciding.confirmation.pairs)} other sentences"
    return standing.verdict or ""


def _instructions(standing: Standing) -> str:
    run = standing.run
    is_stock = run.fingerprint.instructions == Instructions().digest
    return "" if is_stock else f"{run.instructions_file or 'earlier'} ({run.fingerprint.instructions[:4]})"


def _to_correct(standing: Standing) -> str:
    return "" if (words := words_to_correct(standing.results)) is None else f"{words:.0f}"


_COLUMNS = (
    Column("verdict", _verdict, is_number=False),
    Column("mean", lambda it: f"{it.mean:.3f}"),
    Column("95% interval", lambda it: "{:.2f} to {:.2f}".format(*it.interval) if it.interval else ""),
    Column("less the teacher’s", lambda it: f"{it.against_teacher.mean:+.3f}" if it.against_teacher else ""),
    Column("wholly right", lambda it: f"{it.wholly_right} of {len(it.scores)}"),
    Column("to correct", _to_correct),
    Column("dollars", lambda it: figure(it.dollars)),
    Column("hours", lambda it: figure(it.hours)),
    Column("failed", lambda it: str(it.failed or "")),
    Column("ill-formed", lambda it: f"{max(0.01, it.ill_formed):.0%}" if it.ill_formed else ""),
    Column("gain", lambda it: difference_words(it.gain)),
    Column("gap closed", lambda it: "" if it.gap_closed is None else f"{it.gap_closed:.0%}"),
    Column("against stock", lambda it: difference_words(it.against_stock)),
    Column("instructions", _instructions, is_number=False),
)


def columns_of(board: Board) -> list[Column]:
    """Those that some row has a value for."""
    return [column for column in _COLUMNS if any(map(column.cell, board.standings))]


def footnotes(board: Board) -> Iterator[str]:
    yield "To correct: words in a hundred. Dollars and hours: for 1,000 sentences, estimated where possible."
    if (share := share_scored(board.standings[0].results)) < 1:
        yield f"{share:.0%} of the words' relations are scored. The gold leaves the rest, the harder ones, open."
    if any("?" in difference_words(it.gain) + difference_words(it.against_stock) for it in board.standings):
        yield "A difference marked ? could be chance."
    if any(standing.ill_formed for standing in board.standings):
        yield "Ill-formed: rows that are lost or shifted, or have an unknown label or a link to nowhere."
    for standing in board.standings:
        if standing.no_gain_because:
            yield f"No gain is shown for {standing.name}: {standing.no_gain_because}."
        if standing.run.instructions_file and not standing.against_stock and standing.provider != TEACHER:
            yield f"{standing.name} has no stock row of the same model, stage and settings to be compared with."


def served_by(standing: Standing) -> str:
    """What a citation needs, besides the model's name."""
    run = standing.run
    settings = run.settings
    served_name = run.serving.model if run.serving.model not in (None, run.model.partition("/")[2]) else None
    facts = [
        run.serving.provider and f"served by {run.serving.provider}",
        served_name and f"as {served_name}",
        settings and (settings.quantization or settings.precision),
        settings and settings.digest and f"digest {settings.digest[:12]}",
        settings and settings.temperature is not None and f"temperature {settings.temperature:g}",
    ]
    return ", ".join(str(fact) for fact in facts if fact)
