"""An SQLite file that several commands may share, in a folder that may be synced or on a network drive."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from grammatike import InputError

_FORMAT_VERSION = 1
_SECONDS_TO_WAIT = 120  # for another command's write


class Database:
    """Opened for each use, and without a write-ahead file, so that at rest it is one whole file."""

    def __init__(self, path: Path, schema: str) -> None:
        self.path = path
        self._schema = schema
        self._turn = threading.Lock()  # so that threads queue, where SQLite would have them poll

    def read(self, query: str, *values: Any) -> list[Any]:
        """Creates nothing, so a dry run may call it."""
        if not self.path.exists():
            return []
        with self._transaction() as connection:
            return connection.execute(query, values).fetchall()

    def write(self, statement: str, *values: Any) -> None:
        self.write_all(statement, [values])

    def write_all(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        """All of them or none."""
        with self._transaction() as connection:
            connection.executemany(statement, rows)

    def prove_writable(self) -> None:
        with self._transaction() as connection:
            connection.execute(f"PRAGMA user_version = {_FORMAT_VERSION}")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._turn, closing(sqlite3.connect(self.path, timeout=_SECONDS_TO_WAIT)) as connection:
                connection.executescript(self._schema)
                with connection:
                    yield connection
        except sqlite3.Error as error:
            remedy = "Check that it can be written. If it is damaged, restore a copy or move it away."
            raise InputError(f"{self.path} cannot be used ({error}). {remedy}") from error
