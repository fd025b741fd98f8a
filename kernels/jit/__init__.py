"""Numba twins of `priorcheck.kernels.reference`, which documents the arguments."""

from priorcheck.kernels.jit.boxes import prune_boxes
from priorcheck.kernels.jit.faces import screen_faces
from priorcheck.kernels.jit.flips import best_flip_prefix
from priorcheck.kernels.jit.wdc import smoothed_deviation, sweep_circle, window_max

__all__ = [
    "best_flip_prefix",
    "prune_boxes",
    "screen_faces",
    "smoothed_deviation",
    "sweep_circle",
    "window_max",
]
