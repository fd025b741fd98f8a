"""The layers found in a file, and choosing among them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from priorcheck.empirical.readers.limits import Refusal


@dataclass(frozen=True)
class Layer:
    name: str
    weight: np.ndarray  # (out, in) if it is dense
    bias: np.ndarray | None = None
    ours: bool = False  # in the layout W1, W2, …, which has ReLUs

    @property
    def is_dense(self) -> bool:
        return self.weight.ndim == 2

    def __str__(self) -> str:
        sizes = " → ".join(map(str, self.weight.shape[::-1]))
        return f"{self.name} ({sizes if self.is_dense else 'a convolution'})"


def undecided(layers: Sequence[Layer], why: str) -> Refusal:
    return Refusal(
        f"{why}. Its layers: {', '.join(map(str, layers)) or 'none'}. If your generator is only "
        "some of them, name those in order, or their group, with --layers (layers=)"
    )


def within(name: str, group: str) -> bool:
    """Whether `group` is the name or a run of its dotted parts."""
    return f".{group}." in f".{name}."


def matching(layers: Sequence[Layer], pattern: str) -> list[Layer]:
    exact = [layer for layer in layers if layer.name == pattern]
    found = exact or [layer for layer in layers if within(layer.name, pattern.replace("/", "."))]
    if not found:
        raise undecided(layers, f"it has no layer or group {pattern!r}")
    return found
