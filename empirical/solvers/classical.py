"""The methods that the Net-PGD paper compares with: Lasso, total variation and SPARTA.

Each returns the signal, the loss at each iteration, and whether it stopped by its own rule.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dctn, idctn

from priorcheck.empirical.measurements.operators import Dense
from priorcheck.empirical.runtime import Array, Job
from priorcheck.empirical.solvers.pulse import Pulse
from priorcheck.empirical.solvers.scaled import Scaled
from priorcheck.empirical.solvers.solution import Ending, Solution, judged

Shape = tuple[int, ...]
Result = tuple[Array, list[float], bool]

LASSO_PENALTY = 0.1  # times ‖y‖/√n, the size of the interference in each entry of Aᵀy
SPARTA_TRUNCATION = 0.7


def analyse(signal: Array, shape: Shape) -> Array:
    """Orthonormal DCT coefficients, along every axis, colour included."""
    return dctn(signal.reshape(shape), norm="ortho").ravel()


def synthesise(coefficients: Array, shape: Shape) -> Array:
    return idctn(coefficients.reshape(shape), norm="ortho").ravel()


def _lipschitz(problem: Scaled) -> float:
    """‖A‖², with a margin for its estimate."""
    return 1.1 * float(problem.A.strongest(4, 15)[0][0, -1])


def _still(new: Array, old: Array, tolerance: float) -> bool:
    return bool(np.linalg.norm(new - old) <= tolerance * np.linalg.norm(new))


def lasso(problem: Scaled, shape: Shape, iterations: int, penalty: float = LASSO_PENALTY) -> Result:
    """min ½‖Ax − y‖² + λ‖DCT x‖₁ by FISTA, with λ lowered gradually to its value."""
    step, top = 1 / _lipschitz(problem), np.abs(analyse(problem.A.adjoint(problem.y), shape)).max()
    penalty *= math.sqrt(problem.energy / len(problem.y))
    x = ahead = np.zeros(math.prod(shape))
    losses, age, pulse = [], 0, Pulse("lasso", "step", iterations)
    for iteration in range(iterations):
        weight, measured = max(0.95**iteration * top, penalty), problem.A.apply(ahead)
        losses.append(float(problem.misfit(measured)))
        pulse.beat(len(losses), float, losses[-1])
        terms = analyse(ahead - step * problem.A.adjoint(measured - problem.y), shape)
        cut = step * weight
        old, x = x, synthesise(terms - np.clip(terms, -cut, cut), shape)
        if weight == penalty and _still(x, ahead, 1e-6):
            return x, losses, True
        age = 0 if (ahead - x) @ (x - old) > 0 else age + 1  # restart when momentum points uphill
        ahead = x + age / (age + 3) * (x - old)
    return x, losses, False


def differences(image: Array) -> Array:
    """Forward differences down and across a height × width × channels image."""
    result = np.zeros((2, *image.shape))
    result[0, :-1], result[1, :, :-1] = image[1:] - image[:-1], image[:, 1:] - image[:, :-1]
    return result


def differences_adjoint(field: Array) -> Array:
    result = -field[0] - field[1]  # both are zero where `differences` leaves them so
    result[1:] += field[0, :-1]
    result[:, 1:] += field[1, :, :-1]
    return result


def total_variation(problem: Scaled, shape: Shape, iterations: int) -> Result:
    """min TV(x) with Ax = y and x ≥ 0, by Chambolle and Pock's method.

    This is TVAL3's isotropic, nonnegative model. Colour channels share one norm at each pixel.
    """
    grid = (*shape, 1, 1)[:3]
    step = 0.04 * math.sqrt(problem.energy / math.prod(shape))
    field_step, data_step = 0.5 / (8 * step), 0.5 / (_lipschitz(problem) * step)
    x = np.zeros(math.prod(shape))
    field, multiplier = np.zeros((2, *grid)), np.zeros(len(problem.y))
    measured, losses, pulse = problem.A.apply(x), [], Pulse("tv", "step", iterations)
    for _ in range(iterations):
        old, before = x, measured
        x = np.maximum(
            x - step * (differences_adjoint(field).ravel() + problem.A.adjoint(multiplier)), 0
        )
        measured = problem.A.apply(x)
        field += field_step * differences((2 * x - old).reshape(grid))
        field /= np.maximum(np.sqrt(np.sum(field**2, axis=(0, 3), keepdims=True)), 1)
        multiplier += data_step * (2 * measured - before - problem.y)
        losses.append(float(problem.misfit(measured)))
        pulse.beat(len(losses), float, losses[-1])
        if losses[-1] < 1e-6 and _still(x, old, 2e-5):
            return x, losses, True
    return x, losses, False


def _largest(terms: Array, count: int) -> NDArray[np.intp]:
    return np.argpartition(np.abs(terms), -count)[-count:]


def _sparta_start(problem: Scaled, shape: Shape, sparsity: int) -> Array:
    """The support from Σ y_i²·a_ij², then the direction most aligned with the largest y_i."""
    y, size = problem.y[:: problem.model.width], math.prod(shape)
    if not isinstance(problem.A, Dense):
        raise ValueError("SPARTA's start needs the entries of A, so A must be a dense matrix")
    axes = range(1, len(shape) + 1)
    matrix = dctn(problem.A.matrix.reshape(-1, *shape), axes=axes, norm="ortho")
    matrix = matrix.reshape(len(y), -1, size)  # the rows of each measurement
    support = _largest(y**2 @ np.sum(matrix**2, axis=1), sparsity)
    norms = np.linalg.norm(matrix[..., support], axis=(1, 2)) + 1e-300
    kept = (matrix[..., support] / norms[:, None, None])[_largest(y / norms, math.ceil(len(y) / 6))]
    terms, kept = np.zeros(size), kept.reshape(-1, sparsity)
    terms[support] = np.linalg.norm(problem.y) * np.linalg.svd(kept, full_matrices=False)[2][0]
    return synthesise(terms, shape)


def sparta(problem: Scaled, shape: Shape, iterations: int) -> Result:
    """Sparse truncated amplitude flow (Wang, Zhang, Giannakis, Akçakaya and Chen) in the DCT basis.

    Its fixed step is replaced by an exact line search on the support, which suits any A.
    """
    width = problem.model.width
    rows, size = len(problem.y) // width, math.prod(shape)
    share = np.interp(rows / size, [1, 3], [1 / 30, 1 / 3])  # terms per row: all of them at n = 3d
    sparsity = min(math.ceil(share * rows), size)
    x, losses, settled = _sparta_start(problem, shape, sparsity), list[float](), False
    terms, pulse = analyse(x, shape), Pulse("sparta", "step", iterations)
    while len(losses) < iterations and not settled:
        measured = problem.A.apply(x)
        losses.append(float(problem.misfit(measured)))
        pulse.beat(len(losses), float, losses[-1])
        trusted = problem.model.measure(measured) >= problem.y / (1 + SPARTA_TRUNCATION)
        trusted = trusted[::width].repeat(width)
        slope = analyse(problem.A.adjoint(trusted * problem.residual(measured)), shape)
        along = slope * (terms != 0)
        curvature = np.sum(problem.A.apply(synthesise(along, shape)) ** 2)
        moved = terms - min(along @ along / (curvature + 1e-300), 1) * slope
        terms, support = np.zeros(size), _largest(moved, sparsity)
        terms[support] = moved[support]
        old, x = x, synthesise(terms, shape)
        settled = _still(x, old, 1e-7)
    return (x if x.sum() >= 0 else -x), losses, settled


BASELINES: dict[Any, Any] = {
    "lasso": (lasso, 2000),
    "tv": (total_variation, 3000),
    "sparta": (sparta, 400),
}


def recover(method: str, problem: Scaled, shape: Shape, job: Job) -> Solution:
    run, iterations = BASELINES[method]
    signal, losses, settled = run(problem, shape, round(job.by_effort(0.25, 1, 4) * iterations))
    return judged(
        problem.model, problem.share(signal), Ending(signal, None, losses, settled), method
    )
