"""The image decoder in JAX, with the whole Adam loop compiled, in several formulations."""

import functools
import os

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # CuPy and PyTorch share the card

import jax
import jax.numpy as jnp
import numpy as np

from priorcheck.kernels.layers import interpolation


def _by_matrices(x, axis, size):
    matrix = jnp.float32(interpolation(x.shape[axis], size))
    return jnp.moveaxis(jnp.tensordot(matrix, x, (1, axis)), 0, axis)


def _by_shifts(x, axis, size):
    """For exact doubling only."""
    part = functools.partial(jax.lax.slice_in_dim, x, axis=axis)
    before = jnp.concatenate([part(0, 1), part(0, -1)], axis)
    after = jnp.concatenate([part(1, None), part(-1, None)], axis)
    both = jnp.stack([0.75 * x + 0.25 * before, 0.75 * x + 0.25 * after], axis + 1)
    return both.reshape(*x.shape[:axis], size, *x.shape[axis + 1 :])


VARIANTS = {
    f"channels {place}, {name}": (place == "first", enlarge)
    for place in ("first", "last")
    for name, enlarge in (("matrices", _by_matrices), ("shifts", _by_shifts))
}


def _network(decoder, variant):
    """The map from the weights to the image, and those between it and a flat signal."""
    first, enlarge = VARIANTS[variant]
    axes = (1, 2) if first else (0, 1)

    def arrange(array, row=-1):
        array = jnp.float32(array).reshape(decoder.layout[row])
        return jnp.moveaxis(array, 2, 0) if first else array

    latent = arrange(decoder.latent, 0)

    def convolve(x, matrix):
        return jnp.tensordot(matrix, x, (0, 0)) if first else x @ matrix

    def image(weights):
        x = convolve(latent, weights[0])
        for block, size in enumerate(decoder.layout[2:, :2].tolist()):
            gain, offset, matrix = weights[3 * block + 1 : 3 * block + 4]
            x = jax.nn.relu(x)
            x = (x - x.mean(axes, keepdims=True)) * jax.lax.rsqrt(x.var(axes, keepdims=True) + 1e-5)
            x = x * jnp.expand_dims(gain, axes) + jnp.expand_dims(offset, axes)
            x = convolve(x, matrix)  # before the enlargement, with which it commutes
            x = enlarge(enlarge(x, axes[1], size[1]), axes[0], size[0])
        return jax.nn.sigmoid(x)

    return image, arrange, lambda x: (jnp.moveaxis(x, 0, 2) if first else x).ravel()


def _fresh(weights):
    zeros = jax.tree.map(jnp.zeros_like, weights)
    return weights, zeros, zeros, 1.0


def _adam(image, state, target, rate, steps):
    def step(state, _):
        weights, means, squares, count = state
        gradient = jax.grad(lambda weights: jnp.mean((image(weights) - target) ** 2))(weights)
        means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, gradient)
        squares = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, squares, gradient)
        early, late = 1 - 0.9**count, 1 - 0.999**count
        weights = jax.tree.map(
            lambda w, m, v: w - rate * m / early / (jnp.sqrt(v / late) + 1e-8),
            *(weights, means, squares),
        )
        return (weights, means, squares, count + 1), None

    return jax.lax.scan(step, state, length=steps)[0]


def fitter(decoder, weights, target, rate, variant):
    """A function that takes a number of Adam steps and returns the image."""
    image, arrange, flatten = _network(decoder, variant)
    weights, target = [jnp.float32(array) for array in weights], arrange(target)

    @functools.partial(jax.jit, static_argnums=1)
    def descend(weights, steps):
        return flatten(image(_adam(image, _fresh(weights), target, rate, steps)[0]))

    return lambda steps: np.asarray(descend(weights, steps))


def batch_solver(decoder, weights, matrices, ys, schedule, device, variant):
    """A function that takes a number of Net-PGD rounds on every problem and returns the images."""
    image, arrange, flatten = _network(decoder, variant)

    def solve(weights, A, y, rounds):
        def one_round(state, _):
            x = flatten(image(state[0]))
            target = arrange(x - schedule.step * (A @ x - y) @ A)
            return _adam(image, state, target, schedule.rate, schedule.inner), None

        return flatten(image(jax.lax.scan(one_round, _fresh(weights), length=rounds)[0][0]))

    batched = jax.jit(jax.vmap(solve, (0, 0, 0, None)), static_argnums=3)
    data = jax.device_put((weights, matrices, ys), jax.devices(device)[0])
    return lambda rounds: np.asarray(batched(*data, rounds))
