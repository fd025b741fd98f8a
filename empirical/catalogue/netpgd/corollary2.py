"""Corollary 2 of the Net-PGD paper: how much a gradient step shrinks the error."""

from collections.abc import Iterator

import numpy as np
from hypothesis import strategies as st

from priorcheck import theory
from priorcheck.empirical.catalogue.instances import decoder, floats, weights
from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.constants.rec.quantity import rec
from priorcheck.empirical.engine.claims import Instance, claim
from priorcheck.empirical.engine.comparisons import Comparison, assume, at_least, at_most
from priorcheck.empirical.engine.strategies.objects import SEEDS
from priorcheck.empirical.measurements.operators import gaussian_matrix
from priorcheck.empirical.priors import Decoder
from priorcheck.empirical.priors.decoder import upsampler
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.exhibits import Chart, Exhibit, Row, Series


def _step(rng: np.random.Generator, rows: int, pixels: int) -> Instance:
    D = decoder(rng, 16, [2, 1], pixels)
    A = gaussian_matrix(rng, rows, pixels)
    return {"A": A, "D": D, "w": weights(rng, D), "w_true": weights(rng, D), "eta": 1.0}


def _sides(
    A: Array, D: Decoder, w: list[Array], w_true: list[Array], eta: float
) -> tuple[float, Bracket]:
    """‖(I − ηAᵀA)h‖/‖h‖, and the constant on differences."""
    h = D(w) - D(w_true)
    ratio = np.linalg.norm(h - eta * (A @ h) @ A) / np.linalg.norm(h)
    return float(ratio), rec(A, D, "differences")


def _compressive_steps(rng: np.random.Generator) -> Iterator[Instance]:
    return (_step(rng, 160, 256) for _ in range(8))


def _over_rates(rng: np.random.Generator) -> Exhibit:
    pixels, rows = 1024, np.array([50, 100, 200, 375, 750, 1000])
    ratios, alphas = zip(*(_sides(**_step(rng, n, pixels)) for n in rows), strict=True)
    series = [
        Series("measured", rows / pixels, ratios, "points"),
        Series(r"$\sqrt{(d+1)/n}$", rows / pixels, np.sqrt((pixels + 1) / rows)),
        Series(
            r"printed bound, $\alpha$", rows / pixels, [alpha.upper for alpha in alphas], "limit"
        ),
    ]
    row = Row(
        "ratio at d = 1024, n = 375", f"≤ {alphas[3].upper:.3f}", f"{ratios[3]:.3f}", "witness"
    )
    return Exhibit([row], [Chart("$n/d$", r"$\|(I - A^\top A)h\|\,/\,\|h\|$", series, "xy")])


@claim(
    "netpgd.corollary2",
    title="A gradient step contracts the error",
    source="Corollary 2",
    aimed=_compressive_steps,
    exhibit=_over_rates,
)
def corollary2(A: Array, D: Decoder, w: list[Array], w_true: list[Array], eta: float) -> Comparison:
    r"""If $A$ satisfies set-REC with constant $\alpha$ and $h = x - x^*$ with $x, x^* \in S$, then
    $\|(I - \eta A^\top A)h\| \leq \max\{1 - \eta(1-\alpha),\ \eta(1+\alpha) - 1\}\,\|h\|$.

    $\alpha$ is taken on differences, which is the generous reading. Set-REC controls the part of
    $A^\top Ah$ along $S - S$ and nothing else: at $\eta = 1$ the mean square of the ratio is
    $(d+1)/n$. The proof of Theorem 2 rests on this corollary; that of Theorem 1 does not.
    """
    ratio, alpha = _sides(A, D, w, w_true, eta)
    assume(at_most(alpha, 1))
    return at_most(ratio, theory.gradient_step_rate(eta, alpha.upper), "‖(I − ηAᵀA)h‖/‖h‖")


def _pieces(D: Decoder, rng: np.random.Generator) -> Array:
    """B = U·[P_1·Z ⋯ P_k2·Z], for the sign patterns of Gaussian weights."""
    patterns = D.latent @ rng.normal(size=D.shapes[0]) > 0
    return D.upsamplers[0] @ np.hstack([on[:, None] * D.latent for on in patterns.T])


def _restricted(seed: int) -> tuple[Array, Array, float]:
    """A, an orthonormal basis of one piece of the range, and A's constant on that piece."""
    rng = np.random.default_rng(seed)
    A = gaussian_matrix(rng, 40, 64)
    basis = np.linalg.qr(_pieces(_whitened_decoder(rng, 4, 2), rng))[0]
    return A, basis, float(np.abs(np.linalg.svd(A @ basis, compute_uv=False) ** 2 - 1).max())


@claim(
    "netpgd.corollary2.repaired",
    title="It contracts once projected on a subspace",
    source="Corollary 2",
    role="repair",
    forall={"seed": SEEDS, "eta": st.floats(0, 2), "coordinates": floats(4)},
    draws=150,
)
def corollary2_repaired(seed: int, eta: float, coordinates: Array) -> Comparison:
    r"""If $P$ projects on a subspace that holds $h$ and on which $A$ has constant $\alpha$, then
    $\|P(I - \eta A^\top A)h\| \leq \max\{1 - \eta(1-\alpha),\ \eta(1+\alpha) - 1\}\,\|h\|$.

    This is enough for Theorem 2, with the subspace spanned by $x^*$ and two successive iterates.
    """
    assume(bool(np.linalg.norm(coordinates) > 1e-6))
    A, basis, alpha = _restricted(seed)
    h = basis @ coordinates
    ratio = np.linalg.norm((h - eta * (A @ h) @ A) @ basis) / np.linalg.norm(h)
    return at_most(ratio, theory.gradient_step_rate(eta, alpha), "‖P(I − ηAᵀA)h‖/‖h‖")


def _whitened_decoder(rng: np.random.Generator, side: int, channels: int) -> Decoder:
    latent = np.linalg.qr(rng.normal(size=(side**2, channels)))[0]
    return Decoder.plain(latent, [channels], [upsampler((side, side), (2 * side, 2 * side))])


def _singular_values(rng: np.random.Generator) -> Exhibit:
    rows = []
    makers = {
        "orthonormal": lambda: _whitened_decoder(rng, 7, 3),
        "uniform": lambda: decoder(rng, 49, [3, 3], 196),
    }
    for name, make in makers.items():
        values = np.median(
            [np.linalg.svd(_pieces(make(), rng), compute_uv=False) for _ in range(100)], axis=0
        )
        measured = f"{values[0]:.2f}, {values[-1]:.2f}"
        rows.append(Row(f"median σ_max(B), σ_min(B), {name} Z", "≈ 1, ≈ 1", measured, "estimate"))
    return Exhibit(rows)


@claim(
    "netpgd.corollary2.conditioning",
    title="The basis B is nearly orthonormal",
    source="proof of Corollary 2",
    role="proof step",
    probability=0.5,
    draw=lambda rng: {"B": _pieces(_whitened_decoder(rng, 7, 3), rng)},
    exhibit=_singular_values,
)
def conditioning(B: Array) -> Comparison:
    r"""When $\sigma_{\max}(Z) \approx \sigma_{\min}(Z)$, the matrix
    $B = U[P_1 Z\ \cdots\ P_{k_2} Z]$ has $\sigma_{\max}(B) \approx \sigma_{\min}(B) \approx 1$.

    Read generously: for an orthonormal $Z$, the two are within a factor of 2 of each other at
    least half of the time. Here $d_1 = 49$ and $k_1 = k_2 = 3$.
    """
    values = np.linalg.svd(B, compute_uv=False)
    return at_least(values[-1] / values[0], 0.5, "σ_min(B)/σ_max(B)")


@claim(
    "netpgd.corollary2.conditioning.repaired",
    title="Orthonormalise B first",
    source="proof of Corollary 2",
    role="repair",
    forall={"seed": SEEDS},
    draws=40,
)
def conditioning_repaired(seed: int) -> Comparison:
    r"""For an orthonormal basis $B$ of a piece of $S$, the eigenvalues of $B^\top A^\top AB$ lie
    within $\alpha$ of 1, with $\alpha$ the constant of $A$ on the range of $U$.

    The constant on $S$ itself would not do: a piece of $S$ is a cone, not the whole of its span.
    """
    rng = np.random.default_rng(seed)
    A, D = gaussian_matrix(rng, 40, 36), _whitened_decoder(rng, 3, 3)
    left, values, _ = np.linalg.svd(_pieces(D, rng), full_matrices=False)
    piece, whole = left[:, values > 1e-6 * values[0]], np.linalg.qr(D.upsamplers[0])[0]
    spread, alpha = (
        np.abs(np.linalg.eigvalsh((A @ B).T @ (A @ B)) - 1).max() for B in (piece, whole)
    )
    return at_most(spread, alpha, "‖BᵀAᵀAB − I‖")
