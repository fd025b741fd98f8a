"""Counting the sign patterns of a neuron, exactly."""

from flint import fmpq
from numpy.typing import ArrayLike

from priorcheck.empirical.runtime import real_array
from priorcheck.kernels.exact import rationals

Normal = tuple[fmpq, ...]


def count_regions(matrix: ArrayLike) -> int:
    """The number of open cells on which the signs of Z·w are constant, for any Z."""
    return _cells([tuple(row) for row in rationals(real_array("Z", matrix, 2))])


def _cells(normals: list[Normal]) -> int:
    # Each new hyperplane splits as many cells as the earlier ones cut it into.
    seen: list[Normal] = []
    cells = 1
    for row in filter(any, normals):
        pivot = next(i for i, entry in enumerate(row) if entry)
        plane = tuple(entry / row[pivot] for entry in row)
        if plane not in seen:
            traces = [
                tuple(a - old[pivot] * b for a, b in zip(old, plane, strict=True)) for old in seen
            ]
            cells += _cells(traces)
            seen.append(plane)
    return cells
