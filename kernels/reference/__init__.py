"""The float64 NumPy kernels, written to be read. Every other back end is held to these."""

from priorcheck.kernels.reference.boxes import prune_boxes
from priorcheck.kernels.reference.faces import screen_faces
from priorcheck.kernels.reference.flips import best_flip_prefix
from priorcheck.kernels.reference.wdc import smoothed_deviation, sweep_circle, window_max

__all__ = [
    "best_flip_prefix",
    "prune_boxes",
    "screen_faces",
    "smoothed_deviation",
    "sweep_circle",
    "window_max",
]
