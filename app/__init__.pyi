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
from .empirical.priors import Decoder, Generator
from .empirical.priors.risk import directional_derivative, risk, risk_gradient
from .empirical.priors.upsampling import upsampler
from .empirical.readers import load_generator, load_matrix
from .empirical.sweeps.fitting import fit_constant
from .sweeping import sweep

__all__ = [
    "Bracket",
    "Decoder",
    "Finding",
    "Generator",
    "assume",
    "at_least",
    "at_most",
    "check",
    "claim",
    "close_to",
    "directional_derivative",
    "fit_constant",
    "inspect",
    "load_generator",
    "load_matrix",
    "phase_error",
    "rec",
    "replay",
    "risk",
    "risk_gradient",
    "sweep",
    "testing",
    "theory",
    "upsampler",
    "wdc",
    "wdc_at",
]
