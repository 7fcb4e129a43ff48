"""The terminal: safe text, one progress bar, and the libraries' chatter kept out of the way."""

import io
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO

from tqdm import tqdm

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SECONDS_BETWEEN_LINES = 5


def harmless(text: str) -> str:
    """Text from a model or a server must not steer the terminal."""
    return _CONTROL.sub(" ", text)


class Console:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self._lock = threading.Lock()

    def say(self, *lines: str) -> None:
        if not lines:
            return
        with self._lock, suppress(BrokenPipeError):  # a closed pager is no reason to waste a paid run
            print(harmless("\n".join(lines)), file=self.stream, flush=True)

    @contextmanager
    def held_back(self) -> Iterator["Console"]:
        """A console whose output appears here in one piece, at the end."""
        buffer = io.StringIO()
        try:
            yield Console(buffer)
        finally:
            self.say(buffer.getvalue().removesuffix("\n"))

    @contextmanager
    def progress(self, title: str, total: int) -> Iterator["Progress"]:
        progress = Progress(self, title, total)
        try:
            yield progress
        finally:
            progress.close()


class Progress:
    """A bar on a terminal; elsewhere a plain line every few seconds, and whenever the best score rises."""

    def __init__(self, console: Console, title: str, total: int) -> None:
        self._console, self._title, self._total = console, title, total
        self._done, self._status = 0, ""
        self._last_line = time.monotonic()
        self._lock = threading.Lock()
        self.best: float | None = None
        self._bar = None
        if console.stream.isatty():
            self._bar = tqdm(
                desc=f"  {title}", total=total, file=console.stream, leave=False, position=0, dynamic_ncols=True
            )

    def advance(self) -> None:
        with self._lock:
            self._done += 1
            if self._bar is not None:
                self._bar.update()
            elif time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
                self._print_line()

    def scored(self, score: float) -> None:
        with self._lock:
            if self.best is None or score > self.best:
                self.best, self._status = score, f"best so far {score:.3f}"
                if self._bar is not None:
                    self._bar.set_postfix_str(self._status)
                else:
                    self._print_line()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _print_line(self) -> None:
        self._last_line = time.monotonic()
        self._console.say(f"  {self._title}: {self._done}/{self._total}  {self._status}".rstrip())


class _LibraryOutput(io.TextIOBase):
    def __init__(self, shown_on: TextIO | None) -> None:
        self._shown_on = shown_on

    def write(self, text: str) -> int:
        if self._shown_on and not text.startswith(("\r", "\x1b[A")):  # their progress bars redraw that way
            self._shown_on.write(harmless(text))
        return len(text)


@contextmanager
def user_console(verbose: bool) -> Iterator[Console]:
    """Our console. The optimizers print, log and draw bars of their own; that is dropped unless `verbose`."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # Greek through a Windows pipe
    console = Console(sys.stdout)
    sink: Any = _LibraryOutput(sys.stderr if verbose else None)
    with redirect_stdout(sink), redirect_stderr(sink):
        yield console
