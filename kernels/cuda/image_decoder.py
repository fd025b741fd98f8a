"""Adam on an image decoder, as `solvers.runs.approach` does it, on float32 CuPy arrays."""

import math
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import Any

import numpy as np

from priorcheck.kernels.layers import VARIANCE_FLOOR
from priorcheck.kernels.reference import adam
from priorcheck.theory.domains import Array

SHARED_BYTES = 48 << 10  # what a block gets on every card without opting in
SCRATCH_BYTES = 1 << 30
THREADS = 256

_CONSTANTS = {
    "VARIANCE_FLOOR": VARIANCE_FLOOR,
    "MEAN_GAIN": 1 - adam.MEAN_DECAY,
    "SQUARE_GAIN": 1 - adam.SQUARE_DECAY,
    "LOG_MEAN_DECAY": math.log(adam.MEAN_DECAY),
    "LOG_SQUARE_DECAY": math.log(adam.SQUARE_DECAY),
    "ROOT_FLOOR": adam.ROOT_FLOOR,
}
OPTIONS = ("--std=c++17", *(f"-D{name}={value!r}f" for name, value in _CONSTANTS.items()))


def source() -> str:
    return files(__package__).joinpath("image_decoder.cu").read_text("utf-8")


@cache
def _kernel(name: str) -> Any:
    import cupy

    return cupy.RawKernel(source(), name, options=OPTIONS)


def _plan(layout: Any, count: int) -> tuple[list[list[int]], int, int, int]:
    """The source's rows of `Level`, the offsets of `mixed` and `back`, and the workspace's size."""
    rows, matrix, used = [[*layout[0].tolist(), 0, 0, 0]], 0, 32 + 2 * count
    for (_, _, inputs), (height, width, channels) in pairwise(layout.tolist()):
        rows.append([height, width, channels, matrix, used, used + height * width * channels])
        matrix += (inputs + 2) * channels
        used += (height * width + 2) * channels if len(rows) < len(layout) else 0
    pixels, channels = layout[1:, 0] * layout[1:, 1], layout[1:, 2]
    back = used + int(max(pixels[:-1] * channels[1:]))
    return rows, used, back, back + int(max(pixels * channels))


@lru_cache(16)
def _on_device(dtype: str, content: bytes) -> Any:
    """A plan or a latent, which every round of a solve sends again."""
    import cupy

    return cupy.asarray(np.frombuffer(content, dtype))


def descend(
    layout: Any, latent: Array, weights: Any, moments: Any, targets: Any, *, done: int, rates: Array
) -> tuple[Any, Any]:
    """`layout`, `latent` and `rates` are on the host."""
    import cupy

    runs, count = weights.shape
    rows, mixed, back, size = _plan(layout, count)
    state = weights, moments, targets
    shapes = (runs, count), (runs, 2, count), (runs, int(layout[-1].prod()))
    # The kernel sees bare pointers, so anything else would be read as garbage.
    if any(
        (a.shape, a.dtype, a.flags.c_contiguous) != (s, np.float32, True)
        for a, s in zip(state, shapes, strict=True)
    ):
        raise ValueError(f"the kernel takes contiguous float32 arrays of shapes {shapes}")
    images, losses = cupy.empty_like(targets), cupy.empty((runs, len(rates)), np.float32)
    arguments = (
        _on_device("int32", np.array(rows, np.int32).tobytes()),
        _on_device("float32", latent.reshape(-1, layout[0, 2]).T.astype(np.float32).tobytes()),
        *state,
        cupy.asarray(rates, np.float32),
        images,
        losses,
        *map(np.int32, (len(rows), count, mixed, back, runs, len(rates), done)),
    )
    if 4 * size <= SHARED_BYTES:
        _kernel("descend_in_shared")((runs,), (THREADS,), arguments, shared_mem=4 * size)
    else:
        blocks = min(runs, max(SCRATCH_BYTES // (4 * size), 1))
        scratch = cupy.empty((blocks, size), np.float32)
        _kernel("descend_in_scratch")((blocks,), (THREADS,), (*arguments, scratch, np.int32(size)))
    return images, losses
