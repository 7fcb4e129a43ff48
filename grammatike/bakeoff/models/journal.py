"""Answers already paid for, kept on disk as they arrive."""

import json
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import FileLock

from .route import Reply

type Trust = Callable[[Reply, float], bool]  # takes a kept reply and its age in seconds


class Journal:
    """An append-only file of replies by request key. A line torn by a kill is skipped."""

    def __init__(self, path: Path, is_lasting: bool = False) -> None:
        """Lasting answers never expire: they are results, checked against the gold whenever they are used."""
        self.path, self._is_lasting, self._writing = path, is_lasting, threading.Lock()
        self.finished_by: str | None = None
        self._entries: dict[str, tuple[Reply, float, float]] = {}  # with the stage's time and the clock's
        self._started, self._earlier_seconds = time.monotonic(), 0.0
        self._load()

    @property
    def elapsed(self) -> float:
        """Seconds since opening, plus what earlier runs spent on the answers that were reused."""
        return self._earlier_seconds + time.monotonic() - self._started

    def answer(self, key: str, request: Callable[[], Reply], trusts: Trust | None = None) -> tuple[Reply, bool]:
        """The reply, and whether it was kept from before."""
        if key in self._entries:
            reply, elapsed, received = self._entries[key]
            if not trusts or trusts(reply, 0 if self._is_lasting else time.time() - received):
                self._earlier_seconds = max(self._earlier_seconds, elapsed)
                return reply, True
        reply = request()
        self._append({"key": key, "at": self.elapsed, "time": time.time(), "reply": asdict(reply)})
        return reply, False

    def forget(self, keys: Iterable[str]) -> None:
        self._append({"forget": list(keys)})

    def mark_finished(self, command: str) -> None:
        self._append({"finished_by": command})

    def _append(self, entry: dict[str, Any]) -> None:
        with self._writing, self.path.open("ab", buffering=0) as file:
            file.write(b"\n" + json.dumps(entry, ensure_ascii=False).encode())  # the newline ends any torn line

    def _load(self) -> None:
        try:
            lines = self.path.read_bytes().split(b"\n")
        except FileNotFoundError:
            return
        for line in lines:
            with suppress(ValueError, TypeError, KeyError, AttributeError):
                entry = json.loads(line)
                if "key" in entry:
                    self._entries[entry["key"]] = Reply(**entry["reply"]), entry["at"], entry.get("time", 0)
                for key in entry.get("forget", ()):
                    self._entries.pop(key, None)
                self.finished_by = entry.get("finished_by", self.finished_by)


class SharedJournal(Journal):
    """A lasting journal that several candidates and invocations fill together, requesting each answer once."""

    def answer(self, key: str, request: Callable[[], Reply], trusts: Trust | None = None) -> tuple[Reply, bool]:
        if key in self._entries:
            return super().answer(key, request)
        with FileLock(f"{self.path}.lock"):
            self._load()
            return super().answer(key, request)
