from . import testing, theory
from .empirical.constants.bracket import Bracket
from .empirical.constants.phase_error import phase_error
from .empirical.constants.rec import rec
from .empirical.constants.wdc import wdc, wdc_at
from .empirical.engine.checking import check
from .empirical.engine.claims import claim
from .empirical.engine.comparisons import assume, at_least, at_most, close_to
from .empirical.engine.findings import Finding
from .empirical.engine.replay import replay
from .empirical.inspection import inspect
from .empirical.landscapes.landscape import Landscape, landscape
from .empirical.landscapes.radii import stuck_radii
from .empirical.landscapes.steepest import steepest_descent
from .empirical.onebit import onebit
from .empirical.priors import Decoder, Generator
from .empirical.priors.risk import directional_derivative, risk, risk_gradient
from .empirical.priors.upsampling import upsampler
from .empirical.readers import load_generator, load_matrix
from .empirical.solvers.onebit import threshold
from .empirical.sweeps.fitting import fit_constant
from .reports.plotting import plot
from .sweeping import sweep

__all__ = [
    "Bracket",
    "Decoder",
    "Finding",
    "Generator",
    "Landscape",
    "assume",
    "at_least",
    "at_most",
    "check",
    "claim",
    "close_to",
    "directional_derivative",
    "fit_constant",
    "inspect",
    "landscape",
    "load_generator",
    "load_matrix",
    "onebit",
    "phase_error",
    "plot",
    "rec",
    "replay",
    "risk",
    "risk_gradient",
    "steepest_descent",
    "stuck_radii",
    "sweep",
    "testing",
    "theory",
    "threshold",
    "upsampler",
    "wdc",
    "wdc_at",
]
