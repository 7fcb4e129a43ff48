"""The terminal: safe text, one progress bar, Ctrl-C, and the libraries' chatter kept out of the way."""

import io
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from contextlib import contextmanager, nullcontext, redirect_stderr, redirect_stdout
from functools import partial
from typing import Any, TextIO

from tqdm import tqdm

from ..models import Watcher, redact

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SECONDS_BETWEEN_LINES = 5
_SECONDS_BETWEEN_DRAWS = 0.1
_SECONDS_TO_NOTICE_CTRL_C = 0.1


def harmless(text: str) -> str:
    """Text from a model or a server must not steer the terminal."""
    return _CONTROL.sub(" ", text)


def interruptible[R](work: Callable[[], R]) -> R:
    """Only the main thread raises KeyboardInterrupt, and a signal need not wake it from a wait. So it just watches."""
    outcome = ThreadPoolExecutor(1).submit(work)
    while not outcome.done():
        wait([outcome], timeout=_SECONDS_TO_NOTICE_CTRL_C)
    return outcome.result()


class Console:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self._lock = threading.Lock()

    def say(self, *lines: str) -> None:
        self.write("".join(f"{line}\n" for line in lines))

    def write(self, text: str) -> None:
        with self._lock:
            try:
                print(harmless(text), end="", file=self.stream, flush=True)
            except OSError:  # a closed pager is no reason to waste a paid run, or to fail at its exit
                os.dup2(os.open(os.devnull, os.O_WRONLY), self.stream.fileno())

    @contextmanager
    def progress(self, title: str, total: int) -> Iterator[Progress]:
        draw = partial(tqdm, desc=f"  {title}", total=total, leave=False, position=0, dynamic_ncols=True)
        with draw(file=self.stream) if self.stream.isatty() else nullcontext() as bar:
            yield Progress(self, title, total, bar)

    def in_jobs[T, R](self, work: Callable[[T, Console], R], candidates: Sequence[T], jobs: int) -> list[R]:
        """Work through the candidates, `jobs` at a time, keeping each one's output together."""
        if jobs == 1 or len(candidates) <= 1:
            return [work(candidate, self) for candidate in candidates]

        def work_quietly(candidate: T) -> R:
            buffer = io.StringIO()
            try:
                return work(candidate, Console(buffer))
            finally:
                self.write(buffer.getvalue())

        self.say(f"Running {len(candidates)} candidates, {jobs} at a time. Each one's output appears when it is done.")
        pool = ThreadPoolExecutor(jobs)
        try:
            return [job.result() for job in as_completed([pool.submit(work_quietly, it) for it in candidates])]
        finally:
            pool.shutdown(cancel_futures=True)  # after an error, no other candidate is begun


class Progress(Watcher):
    """A bar on a terminal; elsewhere a plain line now and then, and whenever there is news."""

    def __init__(self, console: Console, title: str, total: int, bar: tqdm | None) -> None:
        self._console = console
        self._title = title
        self._total = total
        self._bar = bar
        self._done = self._tokens = 0
        self._best: float | None = None
        self._wait = ""
        self._last_shown = time.monotonic()
        self._lock = threading.Lock()

    def answered(self) -> None:
        with self._lock:
            self._done += 1
            self._show(after=_SECONDS_BETWEEN_LINES)

    def heard(self, text: str) -> None:
        with self._lock:
            self._tokens += max(1, len(text) // 4)  # a stream comes token by token
            self._wait = ""
            self._show(after=6 * _SECONDS_BETWEEN_LINES)

    def waiting(self, reason: str) -> None:
        with self._lock:
            if reason != self._wait:
                self._wait = reason
                self._show()

    def scored(self, score: float) -> None:
        with self._lock:
            if self._best is None or score > self._best:
                self._best = score
                self._show()

    def _show(self, after: float = 0) -> None:
        if time.monotonic() - self._last_shown < (after if self._bar is None else min(after, _SECONDS_BETWEEN_DRAWS)):
            return
        self._last_shown = time.monotonic()
        best = "" if self._best is None else f"best so far {self._best:.3f}"
        tokens = f"{self._tokens:,} tokens" if self._tokens else ""
        status = ", ".join(filter(None, [tokens, best, self._wait]))
        if self._bar is None:
            self._console.say(f"  {self._title}: {self._done}/{self._total}  {status}".rstrip())
        else:
            self._bar.n = self._done
            self._bar.set_postfix_str(status)


class _LibraryOutput(io.TextIOBase):
    def __init__(self, shown_on: TextIO | None) -> None:
        self._shown_on = shown_on

    def write(self, text: str) -> int:
        if self._shown_on and not text.startswith(("\r", "\x1b[A")):  # their progress bars redraw that way
            Console(self._shown_on).write(redact(text))
        return len(text)


@contextmanager
def user_console(verbose: bool) -> Iterator[Console]:
    """Our console. The optimizers print, log and draw bars of their own; that is dropped unless `verbose`."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # Greek through a Windows pipe
    console = Console(sys.stdout or io.StringIO())  # there is none if it was closed
    sink: Any = _LibraryOutput(sys.stderr if verbose else None)
    with redirect_stdout(sink), redirect_stderr(sink):
        yield console
