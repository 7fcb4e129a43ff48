"""The script in a process of its own. Forking one that has imported the libraries saves two seconds a run."""

import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

CAN_FORK = "forkserver" in multiprocessing.get_all_start_methods()


def start_afresh(arguments, folder, env):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    prepare = _heed_ctrl_c if CAN_FORK else None
    return subprocess.Popen([sys.executable, *arguments], cwd=folder, env=env, preexec_fn=prepare, **pipes)


def _heed_ctrl_c():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # tests run in the background inherit "ignore"


class Forked:
    """As much of subprocess.Popen as the tests use."""

    def __init__(self, arguments, folder, env):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["tests.preloaded", __name__])
        handle, self._output = tempfile.mkstemp()
        os.close(handle)
        self._process = context.Process(target=_run, args=(arguments, folder, env, self._output))
        self._process.start()
        self.pid, self.kill = self._process.pid, self._process.kill

    @property
    def returncode(self):
        return self._process.exitcode

    def communicate(self, timeout=None):
        self._process.join(timeout)
        output = Path(self._output).read_text(encoding="utf-8", errors="replace")
        Path(self._output).unlink()
        return output, None


def _run(arguments, folder, env, output):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    handle = os.open(output, os.O_WRONLY | os.O_APPEND)
    for stream in sys.stdout, sys.stderr:
        os.dup2(handle, stream.fileno())
        stream.reconfigure(encoding="utf-8")
    _heed_ctrl_c()
    sys.argv = arguments
    runpy.run_path(arguments[0], run_name="__main__")
