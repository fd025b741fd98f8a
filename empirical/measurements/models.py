"""From what users give as a model to the model, and a signal's error under it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.measurements.builtin import MODELS
from priorcheck.empirical.measurements.model import FullModel, Model
from priorcheck.empirical.measurements.objectives import Objective
from priorcheck.empirical.measurements.onebit import OneBit
from priorcheck.empirical.measurements.own import Own
from priorcheck.empirical.priors.generator import Generator, check_generator
from priorcheck.empirical.runtime.scripts import defined_in


def full_model(model: str | Model) -> FullModel:
    """It never runs a file, since a name may come from a witness."""
    if isinstance(model, Model):
        return model if isinstance(model, FullModel) else Own(model)
    if isinstance(model, type) and issubclass(model, Model):
        raise ValueError(f"model takes an instance, not the class: write {model.__name__}()")
    if not isinstance(model, str) or model not in MODELS:
        raise ValueError(f"model must be a pc.Model or one of {tuple(MODELS)}, got {model!r}")
    return MODELS[model]


def load_model(model: str | Model) -> Model:
    """From a name, an instance, or "file.py:Name" for an instance or a class in that file."""
    if isinstance(model, str) and ":" in model:
        found = defined_in(model)
        if isinstance(found, type) and issubclass(found, Model):
            try:
                found = found()
            except TypeError as error:
                raise ValueError(f"{model}: {error}; name an instance of it instead") from None
        if not isinstance(found, Model):
            raise ValueError(f"{model} is neither a subclass of pc.Model nor an instance of one")
        model = found
    return full_model(model).given


def objective(
    generator: Generator, data: Any, matrix: Any = None, model: str | Model | None = None
) -> Objective:
    """The model is by default "onebit", or with a matrix "linear"."""
    full = full_model(model or ("onebit", "linear")[matrix is not None])
    if isinstance(data, OneBit) and not full.dithered:
        raise ValueError(f"these are one-bit data, which go with no matrix and no model '{full}'")
    return full.objective(check_generator(generator), data, matrix)


def nmse(
    estimate: ArrayLike, truth: ArrayLike, model: str | Model = "linear", A: Any = None
) -> float:
    """‖x̂ − x*‖²/‖x*‖² for x̂ = `estimate` and x* = `truth`, up to a sign that the `model` hides.

    Fourier magnitudes cannot tell a circular shift or a half turn either. Give the `fourier_mask`
    as `A` to allow for those too.

    >>> pc.nmse([-1, -1], [1, 1]), pc.nmse([-1, -1], [1, 1], "magnitude")
    (4.0, 0.0)
    """
    estimate, truth = np.ravel(estimate), np.ravel(truth)
    if np.iscomplexobj(estimate) or np.iscomplexobj(truth):
        raise ValueError("signals are real, but one of these is complex")
    if not truth.any():
        raise ValueError("the true signal is zero, so a relative error has no meaning")
    error = full_model(model).aligned(estimate, truth, A) - truth
    return float(np.sum(error**2) / np.sum(truth**2))
