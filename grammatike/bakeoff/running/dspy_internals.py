"""Every use of what DSPy, GEPA and tqdm do not publish. tests/test_dspy_internals.py fails when one of them changes."""

from typing import Any
from weakref import WeakSet

import dspy
from tqdm import tqdm


def without_gold_demos(teacher_program: dspy.Module) -> dspy.Module:
    """The demo optimizers put gold examples into the teacher's prompt, unless its program is marked as compiled."""
    teacher_program._compiled = True
    return teacher_program


def is_solved_by_teacher(demo: dspy.Example) -> bool:
    return bool(demo.get("augmented"))


def metric_calls_spent(gepa_state: Any) -> int:
    return gepa_state.total_num_evals


def is_format_failure(reflective_example: dict[str, Any]) -> bool:
    """GEPA gives the teacher an unreadable reply as text, and any other as its fields."""
    return isinstance(reflective_example["Generated Outputs"], str)


class _OpenBars(WeakSet):
    def clear(self) -> None:
        pass


def let_optimizers_run_side_by_side() -> None:
    """DSPy empties tqdm's list of bars without its lock, which crashes an optimizer in another thread."""
    tqdm._instances = _OpenBars()  # type: ignore[attr-defined]
