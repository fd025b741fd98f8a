"""What every solver returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from priorcheck.theory.arguments import Array

Status = Literal["certified", "converged", "budget", "stalled", "diverged"]


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """A recovered `signal`, the prior's `point` (weights or latent) that gives it, and how it went.

    `history` is the loss along the run that was kept. `message` explains `status` and says what to
    try next. Only "certified" means a global minimum.
    """

    signal: Array
    point: Any
    history: Array
    status: Status
    message: str
    method: str
    statistics: Mapping[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Solution({self.method}, {self.status}: {self.message})"
