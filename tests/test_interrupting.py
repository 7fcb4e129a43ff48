"""Ctrl-C ends a command at once, whatever it is waiting for."""

import os
import signal
import sys
import threading
from pathlib import Path

import pytest

from .fixtures.gold_examples import HELD_OUT
from .fixtures.made_up_sentences import made_up_sentences
from .harness import BASELINE, OLLAMA, ONE, finish, wait_until
from .personas import perfect
from .stand_in import DROP

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

JOBS = "--jobs 2 --candidates llama-3.1-8b qwen-8b"


@pytest.fixture
def never():
    """An answer that does not come while the test lasts."""
    is_over = threading.Event()
    yield lambda request: is_over.wait() and DROP
    is_over.set()


def assert_interrupted(process):
    assert "Interrupted" in finish(process, status=130, timeout=60)


@pytest.mark.parametrize("flags", [ONE, JOBS])
def test_finished_stages_are_saved(bakeoff, server, never, flags):
    held_out = {example.passage for example in HELD_OUT}
    server.respond = lambda request: perfect(request) if request.passage in held_out else never(request)
    process = bakeoff.start(flags)
    wait_until(lambda: any(request.passage not in held_out and "llama" in request.model for request in server.requests))
    os.kill(process.pid, signal.SIGINT)
    assert_interrupted(process)
    assert bakeoff.row(label="llama-3.1-8b")["mean"] == "1.0000"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a signal be sent to a thread by its number")
@pytest.mark.parametrize(
    ("flags", "requests"),
    [
        (f"{BASELINE} --concurrency 1", 1),
        (OLLAMA, 1),
        (f"{JOBS} --concurrency 1", 2),
        (f"{ONE} --confirm mine.txt --concurrency 1", 1),
        (f"{ONE} --analyse text.txt", 1),
    ],
)
def test_whichever_thread_the_system_gives_it_to(bakeoff, server, never, flags, requests):
    bakeoff.run(BASELINE)
    bakeoff.write_sentences(made_up_sentences(10))
    (bakeoff.folder / "text.txt").write_text(made_up_sentences(1)[0].passage, encoding="utf-8")
    server.respond, server.requests = never, []
    process = bakeoff.start(flags)
    wait_until(lambda: len(server.requests) >= requests)
    *_, newest_thread = Path(f"/proc/{process.pid}/task").iterdir()
    os.kill(int(newest_thread.name), signal.SIGINT)
    assert_interrupted(process)


def test_when_the_reader_of_a_pipe_has_gone_first(bakeoff, server, never):
    server.respond = never
    process = bakeoff.start(BASELINE, PYTHONUTF8="1")  # an interpreter of its own, which writes to a pipe
    try:
        wait_until(lambda: server.requests)
        process.stdout.close()
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130
    finally:
        process.kill()
