"""The names that the papers need and that are not public. A shorter list is better."""

from priorcheck.empirical.engine.claims import Instance
from priorcheck.empirical.engine.proving import lemma
from priorcheck.empirical.engine.strategies.objects import SEEDS
from priorcheck.empirical.geometry.regions import count_regions
from priorcheck.empirical.geometry.sectors import AXES, split_plane
from priorcheck.empirical.landscapes.radii import (
    Radii,
    expected_separating_radius,
    separating_radius,
    stuck_set,
)
from priorcheck.empirical.landscapes.sectors import FRAME, sectors
from priorcheck.empirical.landscapes.stationary import planar_points
from priorcheck.empirical.measurements.models import full_model, objective
from priorcheck.empirical.measurements.objectives import Objective
from priorcheck.empirical.measurements.onebit import ClippingWarning
from priorcheck.empirical.measurements.operators import gaussian_matrix
from priorcheck.empirical.priors.image_decoder import LatentKind
from priorcheck.empirical.readers.samples import drawn_zero
from priorcheck.empirical.runtime import Array, Effort, one_thread, stream, tape
from priorcheck.empirical.runtime.digits import up
from priorcheck.empirical.runtime.isolation import run_isolated
from priorcheck.empirical.runtime.progress import say
from priorcheck.empirical.solvers.algorithms import printed
from priorcheck.empirical.solvers.iterates import Iterate, iterates, signals
from priorcheck.empirical.solvers.projection import has_exact_projection
from priorcheck.empirical.solvers.projectors import Projection, Projector, projector
from priorcheck.empirical.solvers.scaled import pose
from priorcheck.kernels.exact import independent_columns
from priorcheck.theory import proofs
from priorcheck.theory.contraction import stall_step
from priorcheck.theory.counts import generator_pieces
from priorcheck.theory.onebit import Law, clipping_bias, dither_gain
from priorcheck.theory.precision import ARB_LOCK
from priorcheck.theory.steps import Step, identity, tends_to

__all__ = [
    "ARB_LOCK",
    "AXES",
    "FRAME",
    "SEEDS",
    "Array",
    "ClippingWarning",
    "Effort",
    "Instance",
    "Iterate",
    "LatentKind",
    "Law",
    "Objective",
    "Projection",
    "Projector",
    "Radii",
    "Step",
    "clipping_bias",
    "count_regions",
    "dither_gain",
    "drawn_zero",
    "expected_separating_radius",
    "full_model",
    "gaussian_matrix",
    "generator_pieces",
    "has_exact_projection",
    "identity",
    "independent_columns",
    "iterates",
    "lemma",
    "objective",
    "one_thread",
    "planar_points",
    "pose",
    "printed",
    "projector",
    "proofs",
    "run_isolated",
    "say",
    "sectors",
    "separating_radius",
    "signals",
    "split_plane",
    "stall_step",
    "stream",
    "stuck_set",
    "tape",
    "tends_to",
    "up",
]
