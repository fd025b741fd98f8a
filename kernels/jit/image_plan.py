"""Where the fused image decoder keeps everything, in one float32 buffer.

A hidden layer is pixels × `span`, its channels padded with zeros to whole vectors, so that batch
norm and enlargement work on all channels at once. The image has too few channels for that: it is
channels × height × `pitch`, its rows padded to whole vectors.
"""

import functools
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from priorcheck.kernels.jit.lanes import LANES
from priorcheck.kernels.layers import interpolation
from priorcheck.theory.domains import Array

BAND = (2 * LANES + 4) * LANES  # room for one of `_bands`

# A block runs from one hidden layer to the input of the next ReLU, or of the sigmoid.
BLOCK = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("height", "width", "channels", "span"),
            *("next_height", "next_width", "outputs", "pitch"),  # pitch: the next span, or row
            # Offsets into the buffer:
            *("gain", "offset", "matrix"),  # γ, β, and the next Wᵀ as outputs × span
            *("hidden", "next_hidden", "mean", "inverse_spread"),
            *("folded", "transposed", "bias"),  # Wᵀ with the batch norm folded in
            *("small", "wide"),  # before and half-way through the enlargement
            *("taller", "shorter", "wider", "narrower"),  # interpolation and its adjoint
            "same",  # the interpolation that keeps the height
        )
    ]
)


class Plan(NamedTuple):
    """The buffer starts with the padded weights, their gradient and their two moments."""

    blocks: NDArray[Any]
    template: NDArray[np.float32]
    weight_places: NDArray[np.uint32]
    pixel_places: NDArray[np.uint32]
    padded_weights: int
    latent: int
    target: int


def _padded(count: int) -> int:
    return -(-count // LANES) * LANES


def _taps(matrix: Array, taps: int) -> Array:
    """Each row as `taps` columns and then their entries. float32 holds the columns exactly."""
    columns = np.argsort(-matrix, axis=1, kind="stable")[:, np.arange(taps) % matrix.shape[1]]
    entries = np.take_along_axis(matrix, columns, axis=1) * (np.arange(taps) < matrix.shape[1])
    return np.hstack([columns, entries])


def _bands(matrix: Array) -> Array:
    """For each vector of outputs: its first input, their number, and a vector for each input."""
    matrix = np.pad(matrix, ((0, -len(matrix) % LANES), (0, 0)))
    parts = []
    for rows in matrix.reshape(-1, LANES, matrix.shape[1]):
        first, last = np.flatnonzero(rows.any(axis=0))[[0, -1]]
        header = np.pad([first, last + 1 - first], (0, LANES - 2))
        band = np.vstack([header, rows[:, first : last + 1].T])
        parts.append(np.pad(band, ((0, BAND // LANES - len(band)), (0, 0))))
    return np.array(parts)


@functools.lru_cache(maxsize=8)
def plan(layout_bytes: bytes) -> Plan:
    layout = np.frombuffer(layout_bytes, np.int64).reshape(-1, 3).tolist()
    pieces: list[Array] = []

    def keep(values: Array) -> int:
        pieces.append(np.pad(values.ravel(), (0, -values.size % LANES)))
        return sum(map(len, pieces[:-1]))

    def reserve(size: int) -> int:
        return keep(np.zeros(size))

    def grid(start: int, rows: int, columns: int, pitch: int) -> NDArray[np.int64]:
        return start + pitch * np.arange(rows)[:, None] + np.arange(columns)

    blocks = np.zeros(len(layout) - 2, BLOCK).view(np.recarray)
    inputs, span = layout[0][2], _padded(layout[1][2])
    places = [grid(reserve(inputs * span), inputs, layout[1][2], span)]
    for block, (small, large) in zip(blocks, pairwise(layout[1:]), strict=True):
        block.height, block.width, block.channels = small
        block.next_height, block.next_width, block.outputs = large
        block.span, block.pitch = _padded(block.channels), _padded(block.outputs)
        block.gain, block.offset = reserve(block.span), reserve(block.span)
        block.matrix = reserve(block.outputs * block.span)
        places += [start + np.arange(block.channels) for start in (block.gain, block.offset)]
        places.append(grid(block.matrix, block.outputs, block.channels, block.span).T)
    padded_weights = sum(map(len, pieces))
    reserve(3 * padded_weights)

    height, width, colours = layout[-1]
    blocks[-1].pitch = pitch = _padded(width)
    for number, block in enumerate(blocks, 1):
        down = interpolation(block.height, block.next_height)
        across = interpolation(block.width, block.next_width)
        pixels = _padded(block.height * block.width)
        block.taller, block.shorter = keep(_taps(down, 2)), keep(_taps(down.T, 4))
        block.same = keep(_taps(np.eye(block.height), 2))
        block.hidden = reserve(pixels * block.span)
        block.mean, block.inverse_spread = reserve(block.span), reserve(block.span)
        block.folded, block.bias = reserve(block.outputs * block.span), reserve(block.outputs)
        if number == len(blocks):
            block.wider, block.narrower = keep(_bands(across)), keep(_bands(across.T))
            block.small = reserve(colours * (pixels + LANES))
            block.wide = reserve(colours * block.height * pitch)
        else:
            block.wider, block.narrower = keep(_taps(across, 2)), keep(_taps(across.T, 4))
            block.transposed = reserve(block.channels * block.pitch)
            block.small = reserve(pixels * block.pitch)
            block.wide = reserve(block.height * block.next_width * block.pitch)
    blocks.next_hidden = [*blocks.hidden[1:], reserve(colours * height * pitch)]
    latent = reserve(int(np.prod(layout[0])))
    target = keep(np.full(colours * height * pitch, 0.5))  # what the sigmoid makes of padding
    planes = grid(0, colours * height, width, pitch).reshape(colours, -1)
    return Plan(
        blocks.view(np.ndarray).astype(BLOCK),
        np.concatenate(pieces, dtype=np.float32),
        np.concatenate([part.ravel() for part in places]).astype(np.uint32),
        planes.T.ravel().astype(np.uint32),
        padded_weights,
        latent,
        target,
    )
