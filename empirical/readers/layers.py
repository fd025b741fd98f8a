"""Dense layers found in a file, and choosing among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from priorcheck.empirical.priors import Generator
from priorcheck.empirical.readers.limits import Refusal


@dataclass(frozen=True)
class Layer:
    name: str
    weight: np.ndarray  # (out, in)
    bias: np.ndarray | None

    def __str__(self) -> str:
        return f"{self.name} ({self.weight.shape[1]} → {self.weight.shape[0]})"


def undecided(layers: Sequence[Layer], why: str) -> Refusal:
    found = ", ".join(map(str, layers)) or "none"
    return Refusal(
        f"{why}. Its dense layers: {found}. Name yours in order, or their group, with --layers (layers=)"
    )


def unmodelled(name: str, kind: str) -> Refusal:
    return Refusal(
        f"{name} is {kind}, which is not modelled: a generator is dense layers with ReLUs between"
    )


def within(name: str, group: str) -> bool:
    """Whether `group` is the name or a run of its dotted parts."""
    return f".{group}." in f".{name}."


def matching(layers: Sequence[Layer], pattern: str) -> list[Layer]:
    exact = [layer for layer in layers if layer.name == pattern]
    if not (
        found := exact
        or [layer for layer in layers if within(layer.name, pattern.replace("/", "."))]
    ):
        raise undecided(layers, f"it has no layer or group {pattern!r}")
    return found


def chains(layers: Sequence[Layer]) -> bool:
    return all(len(first.weight) == second.weight.shape[1] for first, second in pairwise(layers))


def generator(layers: Sequence[Layer], output: str | None) -> Generator:
    found = ", ".join(map(str, layers))
    if not chains(layers):
        raise Refusal(f"these layers do not fit together, with weights read as (out, in): {found}")
    if output is None:
        raise Refusal(
            f"it has {found} but does not record the last activation; give --output (output=) relu, linear, sigmoid or tanh"
        )
    # MATLAB has no vectors, only rows and columns.
    biases = [
        layer.bias.ravel()
        if layer.bias is not None and layer.bias.size in layer.bias.shape
        else layer.bias
        for layer in layers
    ]
    return Generator([layer.weight for layer in layers], biases, output)
