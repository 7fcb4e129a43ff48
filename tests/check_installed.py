"""Run all three stages with the model-bakeoff command of another environment, from an empty folder.

Usage: python -m tests.check_installed VIRTUAL_ENVIRONMENT
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from . import personas
from .harness import ONE, Bakeoff
from .stand_in import StandIn


def main(programs):
    assert not (programs / "pytest").exists()
    flags = f"{ONE} --max-metric-calls 12 --bootstrap-optimizer miprov2"
    with (
        tempfile.TemporaryDirectory() as folder,
        StandIn(personas.learner) as server,
        StandIn(personas.teacher) as teacher,
    ):
        bakeoff = Bakeoff(Path(folder), server.url, teacher.url)
        subprocess.run([programs / "model-bakeoff", *flags.split()], cwd=folder, env=bakeoff.env, check=True)
        assert [row["n"] for row in bakeoff.rows()] == ["10"] * 3
        assert "Word by word" in bakeoff.report.read_text(encoding="utf-8")
    print("The installed command works. The scores above are a stand-in's.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() / "bin")
