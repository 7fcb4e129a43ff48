"""Which of a router's providers serves each model, so that every stage and rerun gets the same one."""

from pathlib import Path

from filelock import FileLock


class Pin:
    """A line of a text file: the model and its address, a tab, and the provider."""

    def __init__(self, path: Path, subject: str) -> None:
        self.path, self._prefix = path, f"{subject}\t"
        self.provider = self._read()

    def settle_on(self, provider: str) -> str:
        """The pinned provider: this one, unless another was there first."""
        if self.provider is None:
            with FileLock(f"{self.path}.lock"):
                if (earlier := self._read()) is None:
                    with self.path.open("a", encoding="utf-8") as file:
                        file.write(f"\n{self._prefix}{provider}")
                self.provider = earlier or provider
        return self.provider

    def _read(self) -> str | None:
        lines = self.path.read_text(encoding="utf-8-sig", errors="replace").splitlines() if self.path.is_file() else []
        return next((line.removeprefix(self._prefix).strip() for line in lines if line.startswith(self._prefix)), None)
