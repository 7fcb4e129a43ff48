"""Several candidates at once, with each one's output kept together."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import TypeVar

from .console import Console

T = TypeVar("T")


def in_jobs(work: Callable[[T, Console], None], candidates: Sequence[T], jobs: int, console: Console) -> None:
    """Work through the candidates, `jobs` at a time, keeping each one's output together."""
    if jobs == 1 or len(candidates) <= 1:
        for candidate in candidates:
            work(candidate, console)
        return

    def work_quietly(candidate: T) -> None:
        with console.held_back() as own_console:
            work(candidate, own_console)

    console.say(f"Running {len(candidates)} candidates, {jobs} at a time. Each one's output appears when it is done.")
    pool = ThreadPoolExecutor(jobs)
    try:
        for job in as_completed([pool.submit(work_quietly, candidate) for candidate in candidates]):
            job.result()
    except OSError:  # not a `with` block, which would make Ctrl-C wait for replies too
        pool.shutdown(cancel_futures=True)
        raise
