"""A sweep's values, grouped by cell and into lines along one parameter."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from priorcheck.empirical.runtime import Array
from priorcheck.empirical.sweeps.grids import Cell, Value
from priorcheck.empirical.sweeps.store import Outcome

Axes = Mapping[str, list[Value]]
Samples = dict[tuple[Value, ...], Array]


def samples_of(outcomes: Sequence[Outcome], value: str) -> Samples:
    found = defaultdict(list)
    for outcome in outcomes:
        if value in outcome.values:
            found[outcome.point].append(outcome.values[value])
    return {point: np.array(sample, float) for point, sample in found.items()}


def groups_of(axes: Axes, samples: Samples, within: Sequence[str]) -> list[tuple[Cell, Samples]]:
    """Split by every parameter with several values, but for those `within` a group."""
    places = {name: i for i, name in enumerate(axes) if name not in within and axes[name][1:]}
    groups: dict[tuple[Value, ...], Samples] = defaultdict(dict)
    for point, sample in samples.items():
        groups[tuple(point[i] for i in places.values())][point] = sample
    return [(dict(zip(places, key, strict=True)), part) for key, part in groups.items()]


def lines_along(
    axes: Axes, samples: Samples, along: str
) -> list[tuple[Cell, list[Any], list[Array]]]:
    """For each setting of the other parameters: that setting, the sizes, and their samples."""
    lines: dict[tuple[Any, ...], tuple[Cell, list[Any], list[Array]]] = {}
    for point, sample in samples.items():
        cell = dict(zip(axes, point, strict=True))
        size = cell.pop(along)
        _, sizes, found = lines.setdefault(tuple(cell.values()), (cell, [], []))
        sizes.append(size)
        found.append(sample)
    return list(lines.values())


def label(axes: Axes, cell: Mapping[str, object]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in cell.items() if len(axes[name]) > 1)
