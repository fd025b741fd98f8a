"""Whether the theorems apply to a given network or matrix, and by how much they miss."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

import numpy as np

from priorcheck import theory
from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.constants.facts import Hypothesis, Inspection, LayerFacts, RecFacts
from priorcheck.empirical.constants.lipschitz.norms import spectral
from priorcheck.empirical.constants.lipschitz.quantity import lipschitz
from priorcheck.empirical.constants.rec.quantity import RecBracket, rec
from priorcheck.empirical.constants.rric import rric
from priorcheck.empirical.constants.wdc import deviation, extremes
from priorcheck.empirical.constants.wdc.quantity import wdc, wdc_at
from priorcheck.empirical.measurements.operators import entries
from priorcheck.empirical.priors import Decoder, Generator, Prior
from priorcheck.empirical.priors.prior import refuse_module
from priorcheck.empirical.runtime import Array, Effort, number_array, one_thread, stream
from priorcheck.empirical.runtime.memory import require_memory, within_memory
from priorcheck.empirical.runtime.progress import report, shown
from priorcheck.kernels.activations import Relu
from priorcheck.kernels.convolution import Convolution
from priorcheck.kernels.layers import Dense, Linear
from priorcheck.kernels.wiring import Beside, unwrapped

LATENTS = 4000  # standard Gaussian, on which a unit must stay off to be counted as dead
MOST_PRODUCTS = 3e10  # a large convolutional network gets fewer latents


def _at_most(
    theorem: str, needs: str, low: float, high: float, limit: float, found: str
) -> Hypothesis:
    if low > limit:
        return Hypothesis(theorem, needs, False, found, low / limit)
    return Hypothesis(theorem, needs, True if high < limit else None, found)


def _cuts(matrix: Array, found: Bracket) -> Iterator[tuple[float, float]]:
    """Pairs (a, q) such that the error of √t·W is at least |t·a − q|, for every t."""
    x, z = found.witness["x"], found.witness["z"]
    shared = deviation.shared_rows(matrix, x, z)
    for sign in (-1, 1):
        yield deviation.along(shared, x, z, deviation.extreme(shared, x, z, sign))


def _best_scale(matrix: Array, effort: Effort, seed: int) -> tuple[float, Bracket, float]:
    """Kelley's cutting planes: the error is convex in the square of the scale."""
    rows, columns = matrix.shape
    floor, norm = theory.wdc_floor(rows, columns), spectral(matrix)
    if extremes.starving(matrix) is not None:
        floor = 0.5
    if floor == 0.5 or norm < 1e-100:  # then no scale beats a small one, whose error is ½
        scale = math.sqrt(0.5) / max(norm, 1e-100)
        return scale, wdc(scale * matrix, effort=effort, seed=seed), floor
    scale, tried, cuts = math.sqrt(columns) / float(np.linalg.norm(matrix)), [], []
    for _ in range(30 if columns <= 2 else 4):
        tried.append((scale, found := wdc(scale * matrix, effort=effort, seed=seed)))
        cuts += [(a / scale**2, q) for a, q in _cuts(scale * matrix, found)]
        # The lowest point of the cuts is where a rising one meets a falling one.
        a, q = np.transpose(cuts)
        total = a[:, None] + a + 1e-300
        heights = (a[:, None] * q - q[:, None] * a) / total
        i, j = np.unravel_index(heights.argmax(), heights.shape)
        floor = max(floor, float(heights[i, j]) - found.margin)
        if min(result.lower for _, result in tried) <= floor * (1 + 1e-6):
            break
        scale = (
            math.sqrt((q[i] + q[j]) / total[i, j])
            if heights[i, j] > 0 and a[i]
            else scale * (0.7 if a.any() else 2)
        )
    scale, found = min(tried, key=lambda pair: pair[1].lower)
    # A witness from another scale may beat the one found at this scale.
    values = [(wdc_at(scale * matrix, **other.witness), other.witness) for _, other in tried]
    lower, witness = max(values, key=lambda pair: pair[0])
    return scale, replace(found, lower=lower, witness=witness), floor


def _on_range(network: Generator, index: int, effort: Effort, seed: int) -> Bracket | None:
    if not network.is_relu or not index or network.latent_dim > 2:
        return None
    before, matrix = Generator(network.weights[:index]), network.weights[index]
    if any(bias.any() for bias in network.biases[:index]):
        return None
    scale = math.sqrt(matrix.shape[1]) / (float(np.linalg.norm(matrix)) or 1)
    return wdc(scale * matrix, after=before, effort=effort, seed=seed)


def _layers(network: Generator, latents: Array) -> list[tuple[Linear, int, int | None]]:
    """Each dense layer or convolution, its inputs, and how many units its ReLU never turns on."""
    sizes, alive = dict[int, int](), dict[int, Any]()
    for x in np.array_split(latents, -(-len(latents) // 50)):
        for i, layer in enumerate(network.layers):
            own = slice(None, -layer.kept if isinstance(layer, Beside) else None)
            size, x, kind = x[:, own].shape[1], layer.forward(x), unwrapped(layer)
            if isinstance(kind, Dense | Convolution):
                sizes[i] = size
            elif isinstance(kind, Relu) and i - 1 in sizes:
                alive[i - 1] = alive.get(i - 1, False) | x[:, own].any(axis=0)
        if all(on.all() for on in alive.values()):
            break
    dead = {i: int(np.sum(~on)) for i, on in alive.items()}
    return [(cast(Linear, unwrapped(network.layers[i])), n, dead.get(i)) for i, n in sizes.items()]


def _generator(network: Generator, effort: Effort, seed: int) -> Inspection:
    convolutions = [x for x in map(unwrapped, network.layers) if isinstance(x, Convolution)]
    products = sum(x.weight.size * math.prod(x.coarse) for x in convolutions)
    count = int(np.clip(MOST_PRODUCTS / (products + 1), 100, LATENTS))
    require_memory(count * network.latent_dim, f"looking for dead units in {network}")
    found = _layers(network, stream(seed, "inspect").normal(size=(count, network.latent_dim)))
    layers, live = list[LayerFacts](), True
    for index, (layer, inputs, dead) in enumerate(found):
        measured: tuple[Any, ...] = ()
        report("inspect", f"layer {index + 1} of {len(found)}")
        if isinstance(layer, Dense):
            stored = wdc(layer.weight, effort=effort, seed=seed)
            on_range = _on_range(network, index, effort, seed) if live else None
            measured = stored, *_best_scale(layer.weight, effort, seed), on_range
        layers.append(LayerFacts(inputs, len(layer.bias), dead, *measured))
        live = dead != len(layer.bias)

    depth, biased = len(found), sum(not layer.homogeneous for layer, _, _ in found)
    widest, everything = max((x.outputs for x in layers), default=0), "One-bit 2.1 to 2.3"
    where = f"{biased} of {depth} layers have them"
    hypotheses = [
        Hypothesis(everything, "no biases", not network.has_biases, where),
        Hypothesis(everything, "a ReLU output", network.output == "relu", network.output),
        _at_most(
            everything,
            "no layer wider than the last",
            widest,
            widest - 1,
            network.output_dim,
            f"widest {widest}",
        ),
        Hypothesis("One-bit 2.2, 2.3", "two layers or more", depth > 1, str(depth)),
    ]
    others = [f"{len(convolutions)} of {depth} layers are convolutions"] * bool(convolutions)
    others += ["it has skip links"] * any(isinstance(x, Beside) for x in network.layers)
    others += [f"it has {name}" for name in dict.fromkeys(network.hidden) if name != "relu"]
    if not network.is_relu:
        why = ", ".join(others) or "it scales or moves values between its layers"
        hypotheses.append(Hypothesis(everything, "dense layers with ReLUs between", False, why))
        why = "the WDC is about dense ReLU layers"
        hypotheses.append(
            Hypothesis("One-bit 2.2, 2.3", "a small WDC error", None, why, None, False)
        )
    elif depth > 1:
        low = max(x.floor or 0 for x in layers)
        high = max(x.rescaled.upper for x in layers if x.rescaled)
        text = f"{Bracket(low, high)} at the best scales"
        limits = {
            "2.2": theory.descent_wdc_limit(depth),
            "2.3, if c₁ = 1": theory.separation_wdc_limit(depth, 1),
        }
        for name, limit in limits.items():
            hypotheses.append(
                _at_most(f"One-bit {name}", f"WDC error ≤ {limit:.3g}", low, high, limit, text)
            )
    report("inspect", "the Lipschitz constant")
    steepest = lipschitz(network, effort=effort, seed=seed)
    return Inspection(repr(network), hypotheses, layers, latents=count, lipschitz=steepest)


def _decoder(decoder: Prior) -> Inspection:
    depth, pixels = len(decoder.channels), decoder.output_dim
    rows = math.prod(decoder.channels[:2]) * math.log(pixels)
    theorem = "Net-PGD Lemma 1, Theorem 2"
    hypotheses = [
        Hypothesis(theorem, "two layers", depth == 2, str(depth)),
        Hypothesis(
            theorem,
            "no batch norm or sigmoid",
            decoder.is_cone,
            "none" if decoder.is_cone else "both",
        ),
        _at_most(
            theorem, f"k₁k₂·log d < d = {pixels}, to compress", rows, rows, pixels, f"{rows:.0f}"
        ),
    ]
    return Inspection(repr(decoder), hypotheses)


def _rescaled(over: str, found: RecBracket) -> RecFacts:
    def spread(gamma: float, beta: float) -> float:
        return max(beta - gamma, 0) / (beta + gamma) if beta > 0 else 1.0

    gamma, beta = found.gamma, found.beta
    ends = spread(gamma.upper, beta.lower), min(spread(gamma.lower, beta.upper) + 1e-15, 1)
    total = gamma.upper + beta.lower
    best = Bracket(*ends, method="(β − γ)/(β + γ)", margin=found.margin / (total or 1))
    return RecFacts(over, found, math.sqrt(2 / total) if total else 1.0, best)


def _matrix(matrix: Array, prior: Prior | None, effort: Effort, seed: int) -> Inspection:
    rows, columns = matrix.shape
    name = f"A {rows} × {columns}{' complex' * np.iscomplexobj(matrix)} matrix"
    subject = f"{name}, on {prior}"
    stand_in = prior is None
    if prior is None:
        prior = Decoder.random(min(16, columns), [2, 1], columns, seed)
        subject = f"{name}. With no prior given, α is on a small {prior}"
    constants = [
        _rescaled("range", rec(matrix, prior, effort=effort, seed=seed)),
        _rescaled("differences", rec(matrix, prior, "differences", effort=effort, seed=seed)),
    ]
    best = constants[1].rescaled
    limits = {"Theorem 1": (5 - math.sqrt(17)) / 4, "Theorem 1, repaired": 1 / 3, "Theorem 2": 0.1}
    hypotheses = [
        _at_most(
            f"Net-PGD {name}",
            f"α < {limit:.3g} on differences",
            best.lower,
            best.upper,
            limit,
            f"{best} at the best scale",
        )
        for name, limit in limits.items()
    ]
    if stand_in:
        hypotheses = [
            Hypothesis(h.theorem, h.needs, None, "depends on your prior: give --prior")
            for h in hypotheses
        ]
    gain = float(np.sum(np.abs(matrix) ** 2)) / columns
    inner = None if stand_in else rric(matrix, prior, effort=effort, seed=seed)
    return Inspection(subject, hypotheses, gain=gain, constants=constants, rric=inner)


@shown("inspect")
@within_memory("inspect")
def inspect(
    subject: Any,
    prior: Prior | None = None,
    *,
    effort: Effort = "quick",
    seed: int = 0,
) -> Inspection:
    """Measure a network, or a sensing matrix on a `prior`, against the theorems' hypotheses.

    A layer gets its WDC error at the best scale, and a matrix its α = (β − γ)/(β + γ) there.

    >>> found = pc.inspect(pc.Generator.gaussian([2, 20, 50], seed=1))
    >>> found.hypotheses[0].needs, found.hypotheses[0].outcome
    ('no biases', 'met')
    """
    if isinstance(subject, Prior) and prior is not None:
        raise ValueError("a prior goes with a sensing matrix, not with a network")
    refuse_module(subject)
    with one_thread():
        if isinstance(subject, Generator):
            return _generator(subject, effort, seed)
        if isinstance(subject, Prior):
            return _decoder(subject)
        return _matrix(entries(subject, check=number_array), prior, effort, seed)
