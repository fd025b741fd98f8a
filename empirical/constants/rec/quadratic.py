"""Bounds on ‖Ax‖²/‖x‖² and on γ‖x‖ − ‖Ax‖ over zonotopes. docs/boxes.md derives them."""

from collections.abc import Callable

import numpy as np

from priorcheck.empirical.runtime import Array
from priorcheck.kernels.exact import rounding_unit
from priorcheck.kernels.zonotopes import SLACK, Zonotope, dot

Greatest = Callable[[Array], Array]  # from slopes in the box's own symbols, their largest sum


def _norm(x: Array) -> Array:
    return np.sqrt(dot(x, x) + 1e-300)


def _farthest(symbols: Array) -> Array:
    """A bound on ‖Σ ηᵢ·symbols[i]‖."""
    return np.sqrt(np.abs(symbols @ symbols.swapaxes(1, 2)).sum(axis=(1, 2)) + 1e-300)


def _on_all(slopes: Array) -> Array:
    return np.abs(slopes).sum(axis=1)


class Measured:
    """A, scaled to a norm just under 1. Its own norm is `scale`."""

    def __init__(self, matrix: Array) -> None:
        self.unit = rounding_unit(*matrix.shape) * min(matrix.shape) ** 0.5
        self.scale = float(np.linalg.norm(matrix, 2)) * (1 + 4 * self.unit) or 1.0
        self.matrix = matrix / self.scale
        self.sizes = np.abs(self.matrix)

    def _error(self, z: Zonotope) -> tuple[Array, Array]:
        """Bounds on ‖e‖ and ‖Ae‖."""
        plain = _norm(z.radius)
        return plain, np.minimum(plain, _norm(z.radius @ self.sizes.T))

    def ratios(self, z: Zonotope, own: int, greatest: Greatest = _on_all) -> Array:
        """Bounds on ‖Ax‖²/‖x‖² from below and above, and its value at the centre."""
        A, length = self.matrix, _norm(z.centre)
        rows = np.concatenate([z.centre[:, None], z.symbols], axis=1)
        measured = (rows.reshape(-1, A.shape[1]) @ A.T).reshape(*rows.shape[:2], -1)
        t = dot(measured[:, 0], measured[:, 0]) / length**2
        # The form xᵀMx, with M = AᵀA − t, is 0 at the centre.
        pulled = (measured[:, : own + 1].reshape(-1, len(A)) @ A).reshape(len(t), own + 1, -1)
        pulled -= t[:, None, None] * rows[:, : own + 1]
        form = pulled @ z.symbols.swapaxes(1, 2)
        diagonal = np.einsum("bii->bi", form[:, 1:, :own])
        either = 2 * (np.abs(form[:, :, own:]).sum(axis=(1, 2)) + z.reach(pulled[:, 0]))
        either += 2 * dot(np.abs(pulled[:, 1:]).sum(axis=1), z.radius)
        either += np.abs(form[:, 1:, :own] * (1 - np.eye(own))).sum(axis=(1, 2))
        plain, seen = self._error(z)
        size = length + _norm(z.symbols).sum(axis=1) + plain
        along = _on_all(dot(z.symbols, z.centre[:, None])) + dot(np.abs(z.centre), z.radius)
        least = np.maximum(length - along / length * SLACK - self.unit * size, 0)
        rests = {
            -1: t * (_farthest(rows[:, own + 1 :]) + plain) ** 2,
            1: (_farthest(measured[:, own + 1 :]) + seen) ** 2,
        }
        usable, ends = (length > 1e-100) & (size < 1e100), []
        dead = ~(rows.any(axis=(1, 2)) | z.radius.any(axis=1))
        for sign, rest in rests.items():
            excess = (either + rest + np.maximum(sign * diagonal, 0).sum(axis=1)) * SLACK
            excess += 2 * greatest(sign * form[:, 0, :own]) + 16 * self.unit * size**2
            change = np.where(excess > 0, excess / least**2, excess / size**2) + 4 * self.unit
            ends.append(t + sign * np.where(usable, change, np.where(dead, -np.inf, np.inf)))
        return np.array([*ends, t]) * self.scale**2

    def shortfall(self, z: Zonotope, gamma: float) -> tuple[Array, Array]:
        """A bound on γ‖x‖ − ‖Ax‖, and its value at the centre."""
        A, gamma = self.matrix, gamma / self.scale
        length, measured = _norm(z.centre), z.centre @ A.T
        seen, (plain, _) = _norm(measured), self._error(z)
        far = (_farthest(z.symbols) + plain) * SLACK
        # ‖Ax‖ ≥ ⟨w, Ax⟩ for ‖w‖ ≤ 1, and ‖x‖ ≤ (‖x‖² + ℓ²)/2ℓ for every ℓ > 0.
        level = np.hypot(length, far)
        slope = gamma * z.centre / level[:, None] - (measured / seen[:, None]) @ A
        linear = _on_all(dot(z.symbols, slope[:, None])) + z.reach(slope)
        bound = gamma * level - dot(measured, measured) / seen + linear * SLACK
        size = length + _norm(z.symbols).sum(axis=1) + plain
        bound = np.fmin(bound, gamma * (length + far)) + 16 * self.unit * (1 + gamma) * size
        return bound * self.scale, (gamma * length - seen) * self.scale
