"""The constants against brute force and against sampling, on one thread."""

import time
from collections.abc import Callable

import numpy as np
from numba import njit

import priorcheck as pc
from priorcheck.empirical.measurements.operators import gaussian_matrix
from priorcheck.empirical.runtime.effort import one_thread


def seconds(call: Callable[..., object], *arguments: object) -> float:
    """The least CPU time of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        call(*arguments)
        times.append(time.process_time() - start)
    return min(times)


@njit(fastmath=True)
def _worst_arc(angle: np.ndarray, mass: np.ndarray, count: int) -> float:
    cos, sin = np.cos(2 * angle), np.sin(2 * angle)
    a = np.cumsum(mass) - angle / (2 * np.pi)
    b, c = np.cumsum(mass * cos) - sin / (4 * np.pi), np.cumsum(mass * sin) + cos / (4 * np.pi)
    worst = 0.0
    for i in range(count):
        for j in range(i, i + count // 2 + 1):
            # Each end of the arc lies just before its row or just after it.
            for first in range(2):
                for last in range(2):
                    if (j == i and first < last) or (j == i + count // 2 and first > last):
                        continue
                    p, q = first * mass[i], last * mass[j]
                    across = b[j] - q * cos[j] - b[i] + p * cos[i]
                    along = c[j] - q * sin[j] - c[i] + p * sin[i]
                    worst = max(worst, abs(a[j] - q - a[i] + p) + np.sqrt(across**2 + along**2))
    return worst


def all_pairs(W: np.ndarray) -> float:
    """The WDC error for k = 2 and generic rows: every pair of cell edges, O(1) each, compiled."""
    angle = np.arctan2(W[:, 1], W[:, 0])
    angle, mass = (
        np.r_[angle, angle + np.pi] % (2 * np.pi),
        np.r_[(W**2).sum(axis=1) / 2, 0 * angle],
    )
    order = np.argsort(angle)
    return _worst_arc(
        np.r_[angle[order], angle[order] + 2 * np.pi], np.tile(mass[order], 2), len(angle)
    )


def wdc(rng: np.random.Generator) -> None:
    small, large = gaussian_matrix(rng, 10**4, 2), gaussian_matrix(rng, 10**5, 2)
    print(
        f"WDC 10⁴ × 2: differs from all pairs by {abs(pc.wdc(small).lower - all_pairs(small)):.0e}"
    )
    ours, brute, larger = seconds(pc.wdc, small), seconds(all_pairs, small), seconds(pc.wdc, large)
    print(f"  {ours:.3f} s against {brute:.2f} s: {brute / ours:.0f} times faster")
    print(f"  10⁵ rows take {larger:.2f} s, {larger / ours:.1f} times longer")
    gains = []
    for _ in range(21):
        W = gaussian_matrix(rng, 1000, 10)
        sampled = max(pc.wdc_at(W, *pair) for pair in rng.normal(size=(1000, 2, 10)))
        gains.append(pc.wdc(W, effort="quick").lower / sampled)
    print(f"WDC 1000 × 10: {np.median(gains):.2f} times the best of 1000 pairs (median of 21)")


def rec(rng: np.random.Generator) -> None:
    for latent_rows, width, pixels in [(49, 15, 196), (64, 2, 256)]:
        rows = []
        for seed in range(5):
            D = pc.Decoder.random(latent_rows, [width, width], pixels, seed)
            A = gaussian_matrix(rng, 100, pixels)
            found, U = pc.rec(A, D), D.upsamplers[0]
            hidden = np.maximum(D.latent @ rng.normal(size=(20_000, width, width)), 0)
            images = (hidden @ rng.normal(size=(20_000, width, 1)))[..., 0] @ U.T
            images = images[images.any(axis=1)]
            sampled = np.abs(((images @ A.T) ** 2).sum(axis=1) / (images**2).sum(axis=1) - 1).max()
            span = np.linalg.norm(A @ np.linalg.qr(U)[0], 2) ** 2 - 1
            rows.append(
                (
                    found.lower,
                    sampled / found.lower,
                    span / found.upper,
                    seconds(pc.rec, A, D),
                    found.upper - found.lower,
                )
            )
        alpha, share, excess, took, _ = np.median(rows, axis=0)
        print(
            f"Set-REC d1 = {latent_rows}, k1 = k2 = {width}, d = {pixels}, n = 100 (median of 5):"
        )
        print(f"  α = {alpha:.2f} in {took:.2f} s, widest gap {max(row[-1] for row in rows):.0e}")
        print(f"  20,000 samples find {share:.2f} of it; the span bound is {excess:.1f} times it")


if __name__ == "__main__":
    with one_thread():
        wdc(np.random.default_rng(0))
        rec(np.random.default_rng(0))
