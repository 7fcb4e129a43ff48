"""What a results file must remember besides its runs: its confirmations, and what has been written from what."""

from pathlib import Path

from pydantic import BaseModel

from ..database import Database
from .confirmations import Confirmation

_SCHEMA = """
CREATE TABLE IF NOT EXISTS merged_runs (name TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS confirmations (id TEXT PRIMARY KEY, sentences INTEGER, confirmation TEXT);
CREATE TABLE IF NOT EXISTS analyses (name TEXT PRIMARY KEY, analysis TEXT);
"""


class WrittenAnalysis(BaseModel):
    origin: str  # a digest of which text it is, and who analysed it
    sentences: set[str]  # a digest of each that was analysed
    files: dict[str, str]  # by suffix, a digest of each as it was written


class Ledger:
    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / "ledger.sqlite", _SCHEMA)

    def merged_runs(self) -> set[str]:
        return {name for (name,) in self._database.read("SELECT name FROM merged_runs")}

    def note_merged(self, name: str) -> None:
        self._database.write("INSERT OR IGNORE INTO merged_runs VALUES (?)", name)

    def confirmations(self) -> list[Confirmation]:
        rows = self._database.read("SELECT confirmation FROM confirmations ORDER BY rowid")
        return [Confirmation.model_validate_json(text) for (text,) in rows]

    def keep_confirmation(self, confirmation: Confirmation) -> None:
        """Unless another command has taken it further."""
        self._database.write(
            "INSERT INTO confirmations VALUES (?1, ?2, ?3)"
            " ON CONFLICT DO UPDATE SET sentences = ?2, confirmation = ?3 WHERE sentences <= ?2",
            *(confirmation.id, len(confirmation.pairs), confirmation.model_dump_json()),
        )

    def analysis(self, name: str) -> WrittenAnalysis | None:
        rows = self._database.read("SELECT analysis FROM analyses WHERE name = ?", name)
        return WrittenAnalysis.model_validate_json(rows[0][0]) if rows else None

    def note_analysis(self, name: str, analysis: WrittenAnalysis) -> None:
        self._database.write("REPLACE INTO analyses VALUES (?, ?)", name, analysis.model_dump_json())
