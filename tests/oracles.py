"""Slow, plain computations that share no code with the product."""

from itertools import product

import numpy as np
from scipy.optimize import linprog


def q_matrix(x, z):
    """Definition 2.1 as written, with M solved from what it must do."""
    x, z = x / np.linalg.norm(x), z / np.linalg.norm(z)
    theta = 2 * np.arctan2(np.linalg.norm(x - z), np.linalg.norm(x + z))
    swap = np.c_[z, x] @ np.linalg.pinv(np.c_[x, z])
    return ((np.pi - theta) * np.eye(len(x)) + np.sin(theta) * swap) / (2 * np.pi)


def wdc_deviation(W, x, z):
    return np.linalg.norm(
        (W * (W @ x > 0)[:, None]).T @ (W * (W @ z > 0)[:, None]) - q_matrix(x, z), 2
    )


def planar_wdc(W, nudge=1e-10):
    """Every pair of points just beside a row's hyperplane, and a grid between."""
    rows = W[W.any(axis=1)]
    edges = np.arctan2(rows[:, 1], rows[:, 0])[:, None] + [np.pi / 2, -np.pi / 2]
    angles = np.r_[edges.ravel() - nudge, edges.ravel() + nudge, np.linspace(0.1, 6.3, 11)]
    on = (np.c_[np.cos(angles), np.sin(angles)] @ W.T > 0).astype(float)
    shared = np.einsum("ai,bi,ij,ik->abjk", on, on, W, W, optimize=True)
    first, second = np.meshgrid(angles, angles, indexing="ij")
    theta = np.abs((first - second + np.pi) % (2 * np.pi) - np.pi)
    cos, sin = np.cos(first + second), np.sin(first + second)
    swap = np.moveaxis(np.array([[cos, sin], [sin, -cos]]), (0, 1), (2, 3))
    q = (np.pi - theta)[..., None, None] * np.eye(2) + np.sin(theta)[..., None, None] * swap
    return np.abs(np.linalg.eigvalsh(shared - q / (2 * np.pi))).max()


def gain(A, x):
    return np.sum((A @ x) ** 2) / np.sum(x**2)


def planar_decoder_gains(A, U, Z, width, points):
    """The least and greatest gain over a grid of neuron angles, with the best output weights."""
    rows = Z[Z.any(axis=1)]
    edges = np.arctan2(rows[:, 1], rows[:, 0])[:, None] + [np.pi / 2, -np.pi / 2]
    angles = np.r_[edges.ravel(), np.linspace(0, 2 * np.pi, points, endpoint=False)]
    neurons = U @ np.maximum(Z @ np.array([np.cos(angles), np.sin(angles)]), 0)
    neurons = neurons[:, np.linalg.norm(neurons, axis=0) > 1e-6]
    spans = neurons[:, list(product(range(neurons.shape[1]), repeat=width))].transpose(1, 0, 2)
    bases, sizes, _ = np.linalg.svd(spans, full_matrices=False)
    measured = A @ bases[sizes[:, -1] > 1e-6 * sizes[:, 0]]
    single = np.sum((A @ neurons) ** 2, axis=0) / np.sum(neurons**2, axis=0)
    values = np.r_[single, np.linalg.eigvalsh(measured.transpose(0, 2, 1) @ measured).ravel()]
    return values.min(), values.max()


def phase_ratio(A, x, target, adjoint=True):
    u = A @ target * (1 - np.sign(A @ target) * np.sign(A @ x))
    return np.linalg.norm(A.T @ u if adjoint else u) / np.linalg.norm(x - target)


def central_difference(function, point, step=1e-6):
    return np.array(
        [
            (function(point + step * e) - function(point - step * e)) / (2 * step)
            for e in np.eye(len(point))
        ]
    )


def enumerated_lipschitz(G):
    """Of a dense ReLU network: every pattern of signs that a linear programme finds room for."""
    size = G.latent_dim

    def has_room(limits):
        sides = limits / np.linalg.norm(limits, axis=1, keepdims=True)
        rows, box = np.c_[-sides, np.ones(len(sides))], [(-1, 1)] * (size + 2)
        return -linprog(-np.eye(size + 2)[-1], rows, np.zeros(len(rows)), bounds=box).fun > 1e-7

    def steepest(depth, affine, limits):  # on (x, t) for t > 0, which stands for x/t
        if depth == len(G.weights):
            return np.linalg.norm(affine[:, :size], 2)
        units = G.weights[depth] @ affine + np.outer(G.biases[depth], np.eye(size + 1)[-1])
        if depth + 1 == len(G.weights) and G.output == "linear":
            return steepest(depth + 1, units, limits)
        cells = [([], limits)]
        for unit in units:
            cells = [
                ([*on, sign > 0], more)
                for on, rows in cells
                for sign in ((1, -1) if unit.any() else (0,))
                if has_room(more := np.vstack([rows, sign * unit]) if sign else rows)
            ]
        return max(steepest(depth + 1, np.c_[on] * units, rows) for on, rows in cells)

    return steepest(0, np.eye(size, size + 1), np.eye(size + 1)[-1:])
