"""One line that says what a long call is doing, shown in a notebook and nowhere else."""

import sys
import time
from typing import Any

PATIENCE, PAUSE = 1.0, 0.5  # seconds before the line first shows, and between its updates


class _Line:
    """It lasts for one cell."""

    def __init__(self, shell: Any) -> None:
        self.shell, self.began = shell, time.monotonic()
        self.due, self.steps = self.began + PATIENCE, dict[str, int]()
        self.handle: Any = None
        shell.events.register("post_run_cell", self.clear)

    def show(self, task: str, detail: str) -> None:
        self.steps[task] = self.steps.get(task, 0) + 1
        if (now := time.monotonic()) < self.due:
            return
        self.due, detail = now + PAUSE, detail or f"step {self.steps[task]:,}"
        text = {"text/plain": f"{task}: {detail}, {now - self.began:.0f} s"}
        if self.handle:
            self.handle.update(text, raw=True)
        else:
            self.handle = sys.modules["IPython.display"].display(text, raw=True, display_id=True)

    def clear(self, _: Any = None) -> None:
        _lines.clear()
        self.shell.events.unregister("post_run_cell", self.clear)
        if self.handle:
            self.handle.update({"text/plain": ""}, raw=True)


_lines: list[_Line] = []


def report(task: str, detail: str = "") -> None:
    """Cheap enough for an inner loop. With no `detail`, the line counts the task's reports."""
    if not _lines:
        if "IPython.display" not in sys.modules:
            return
        if not hasattr(shell := sys.modules["IPython"].get_ipython(), "kernel"):
            return
        _lines.append(_Line(shell))
    _lines[0].show(task, detail)
