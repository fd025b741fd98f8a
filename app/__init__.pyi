from . import exhibits, sets, testing, theory
from .comparing import compare
from .empirical.constants.bracket import Bracket
from .empirical.constants.injectivity import injective
from .empirical.constants.inspection import inspect
from .empirical.constants.lipschitz.quantity import lipschitz
from .empirical.constants.measurements_needed.counting import measurements_needed
from .empirical.constants.phase_error.quantity import phase_error
from .empirical.constants.rec.quantity import rec
from .empirical.constants.rec.slack import rec_slack
from .empirical.constants.rric import rric
from .empirical.constants.wdc.quantity import wdc, wdc_at
from .empirical.engine.checking import check
from .empirical.engine.claims import Claim, claim
from .empirical.engine.comparisons import (
    Comparison,
    assume,
    at_least,
    at_most,
    close_to,
    vacuous_unless,
)
from .empirical.engine.estimates.drawing import expectation, probability
from .empirical.engine.estimates.estimate import Estimate
from .empirical.engine.extrema.bracketing import infimum, supremum
from .empirical.engine.extrema.quantities import Quantity
from .empirical.engine.findings import Finding
from .empirical.engine.induction import induction
from .empirical.engine.papers import Paper
from .empirical.engine.replay import replay
from .empirical.landscapes.landscape import Landscape, landscape
from .empirical.landscapes.radii import stuck_radii
from .empirical.landscapes.steepest import steepest_descent
from .empirical.measurements.masks import coded_diffraction, fourier_mask, pixel_mask
from .empirical.measurements.model import Model
from .empirical.measurements.models import nmse
from .empirical.measurements.onebit import onebit
from .empirical.measurements.operators import subsampled_dct
from .empirical.measurements.risk import directional_derivative, risk, risk_gradient
from .empirical.priors import Decoder, Generator
from .empirical.priors.decoder import upsampler
from .empirical.priors.own_activations import Activation
from .empirical.readers import load_generator, load_matrix
from .empirical.readers.images import load_image
from .empirical.solvers.fitting import fit, fit_many
from .empirical.solvers.iterates import iterate
from .empirical.solvers.onebit import threshold
from .empirical.solvers.problem import Problem
from .empirical.solvers.solution import Solution
from .empirical.solvers.solving import solve, solve_many
from .empirical.solvers.subgradient import subgradient_descent
from .empirical.sweeps.fitting import fit_constant
from .reports.plotting import plot
from .sweeping import sweep

__all__ = [
    "Activation",
    "Bracket",
    "Claim",
    "Comparison",
    "Decoder",
    "Estimate",
    "Finding",
    "Generator",
    "Landscape",
    "Model",
    "Paper",
    "Problem",
    "Quantity",
    "Solution",
    "assume",
    "at_least",
    "at_most",
    "check",
    "claim",
    "close_to",
    "coded_diffraction",
    "compare",
    "directional_derivative",
    "exhibits",
    "expectation",
    "fit",
    "fit_constant",
    "fit_many",
    "fourier_mask",
    "induction",
    "infimum",
    "injective",
    "inspect",
    "iterate",
    "landscape",
    "lipschitz",
    "load_generator",
    "load_image",
    "load_matrix",
    "measurements_needed",
    "nmse",
    "onebit",
    "phase_error",
    "pixel_mask",
    "plot",
    "probability",
    "rec",
    "rec_slack",
    "replay",
    "risk",
    "risk_gradient",
    "rric",
    "sets",
    "solve",
    "solve_many",
    "steepest_descent",
    "stuck_radii",
    "subgradient_descent",
    "subsampled_dct",
    "supremum",
    "sweep",
    "testing",
    "theory",
    "threshold",
    "upsampler",
    "vacuous_unless",
    "wdc",
    "wdc_at",
]
