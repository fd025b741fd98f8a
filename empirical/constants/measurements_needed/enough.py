"""Numbers of measurements that are proved enough, by Gordon's theorem and a union bound."""

import math

from priorcheck.empirical.constants.lipschitz.slopes import sizes
from priorcheck.empirical.constants.measurements_needed.goal import Goal
from priorcheck.empirical.priors import Generator
from priorcheck.kernels.activations import Activation, Identity
from priorcheck.kernels.layers import Linear
from priorcheck.kernels.wiring import Beside, unwrapped
from priorcheck.theory import embedding_rows
from priorcheck.theory.counts import generator_pieces, net_points


def _dimension(generator: Generator) -> int:
    """Only linear layers follow the last bend, so differences stay in a space of their least width."""
    widths, layers = sizes(generator), [unwrapped(x) for x in generator.layers]
    bends = [i for i, x in enumerate(layers) if not isinstance(x, Linear | Identity)]
    return min(widths[max(bends, default=0) :])


def _pieces(generator: Generator) -> int | None:
    """None unless it is piecewise linear."""
    units = []
    for layer, size in zip(generator.layers, sizes(generator), strict=False):
        if isinstance(own := unwrapped(layer), Activation) and not isinstance(own, Identity):
            if not own.homogeneous:
                return None
            units.append(layer.inputs if isinstance(layer, Beside) else size)
    return generator_pieces(generator.latent_dim, units, generator.has_biases)


def enough(goal: Goal, lipschitz: float) -> tuple[int, str]:
    """The least number that one of three arguments gives. Only the net needs `lipschitz`."""

    def rows(dim: int, failure: float, subspaces: int = 1) -> int:
        return embedding_rows(goal.alpha * (1 - 1e-9), dim, failure, subspaces)

    generator, dim = goal.generator, _dimension(goal.generator)
    found = {f"a subspace of dimension {dim:,}": rows(dim, goal.failure)}
    if pieces := _pieces(generator):
        dim = 2 * generator.latent_dim + generator.has_biases
        found[f"pairs of at most {_power(pieces)} linear pieces"] = rows(
            dim, goal.failure, pieces**2
        )
    if goal.slack and goal.radius and lipschitz * goal.radius < 1e200 * goal.slack:
        half = goal.failure / 2  # for the net, and for ‖A‖
        tail = math.sqrt(-2 * math.log(half))
        largest = 1 + (math.sqrt(generator.output_dim) + tail) / math.sqrt(rows(1, half))
        spacing = goal.slack / (2 * max(lipschitz, 1e-100) * (largest + goal.gain(1)))
        points = net_points(generator.latent_dim, goal.radius, spacing)
        found[f"pairs from a net of {_power(points)} latents"] = rows(1, half, points**2)
    method = min(found, key=found.__getitem__)
    return found[method], f"Gordon's theorem on {method}"


def _power(count: int) -> str:
    return f"{count:,}" if count < 10**6 else f"10^{math.ceil(math.log10(count))}"
