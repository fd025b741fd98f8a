"""Lifted functions against the same functions in floats, and against mpmath."""

import bisect
import functools
import math
import random
from dataclasses import dataclass
from fractions import Fraction
from math import log, pi, sqrt
from typing import NamedTuple

import mpmath
import numpy as np
import pytest
import scipy  # noqa: F401 (the expressions use it)
from flint import arb
from numpy import linalg as la

import priorcheck as pc  # noqa: F401
from priorcheck.empirical.engine.reals import Undecided, Unsupported, evaluation, lift
from priorcheck.empirical.engine.reals.arrays import data_of, floats

RNG = np.random.default_rng(0)
A, x, t, n = RNG.normal(size=(4, 4)), RNG.normal(size=4), 0.37, 6
SCALE = 0.1


def helper(t):
    return sqrt(t) * log(1 + t) + pi * SCALE


@functools.cache
def harmonic(n):
    return 1 / n + harmonic(n - 1) if n else 0


class Pair(NamedTuple):
    first: float
    second: float

    def length(self):
        return math.hypot(self.first, self.second)


@dataclass(frozen=True)
class Quadratic:
    curvature: float

    def __call__(self, t):
        return self.curvature * t**2 / 3

    @property
    def root(self):
        return math.sqrt(self.curvature)


BOWL = Quadratic(0.5)


class Line:
    def __init__(self, slope):
        self.slope = slope

    def at(self, t):
        return math.sqrt(self.slope) * t


class Raised(Line):
    def __init__(self, slope):
        super().__init__(2 * slope)

    def at(self, t):
        return super().at(t) + 1


def shuffled(x):
    items, entries, rng = list(x), x.copy(), np.random.default_rng(0)
    random.Random(0).shuffle(items)
    rng.shuffle(entries)
    bisect.insort(items, 9.0)
    return [*items, *entries]


def imports_inside(t):
    import math as m

    from numpy import tanh

    return m.cos(t) + tanh(t)


def writes(A, x):
    B, y = A.copy(), np.zeros(4)
    B[0] -= B[1] / 3
    B[B < 0] = 0
    np.fill_diagonal(B, 1)
    view = y[1:]
    view += x[:3]
    y[np.argsort(abs(x))[-2:]] *= 2
    return B @ y


ENCLOSED = """
helper(t); harmonic(n); Pair(t, 1).length(); BOWL(t) + BOWL.root + Quadratic(t)(2)
imports_inside(t); writes(A, x); functools.partial(helper, t)(); np.vectorize(helper)(abs(x))
1 / n + n**-2 + n**0.5 + 2**t + (-t) ** 3 + t // 0.1 + t % 0.1 + n // 4; len(x) / 3 + x.shape[0] / 7
sum(1 / k for k in range(1, n)); max(t, 0.2) + min([t, 1, n]) + abs(-t) + sorted(x)[1] + float(n) / 7
int(n * t) + round(10 * t) + math.ceil(math.log2(8)) + math.floor(-t) + round(t, 1)
math.comb(n, 2) / math.factorial(n) + math.fsum(x) + math.prod(x) + math.log(n, 3) + math.e
math.acos(t) + math.asin(t) + math.atan2(t, -1) + math.erf(t) + math.erfc(n) + math.lgamma(t)
math.expm1(t) + math.log1p(t) + math.gamma(t) + math.cbrt(-t) + math.atanh(t) + math.dist(x, -x)
float(Fraction(1, n) + Fraction(2, 7)); float(arb(n).log() + arb.pi()); isinstance(t, float) + t
np.sin(x) + np.exp(x) * np.arctan(x) - np.sign(x) * np.sqrt(abs(x)) + np.maximum(x, 0) ** 1.5
np.where(x > 0, x, 0.1 * x); np.clip(x, -0.5, t); x.clip(0); (x > 0) * x + (x > 0).sum() / 3
np.mean(x > 0) + np.count_nonzero(x) + np.any(x > 9); (x > 0).astype(float) @ A
A.sum(0) + A.mean(axis=1) + A.var(ddof=1) + np.std(A, axis=0) + A.max(1) + np.ptp(x) + x.prod()
np.cumsum(x) + np.sort(x)[::-1] + np.median(A, axis=0) + np.roll(x, 1) + np.diag(A); np.diff(x)
np.triu(A) + np.outer(x, x) + np.eye(4) / 3 + np.diag(x) + A.T + np.ones_like(A) + np.full(4, t)
np.trace(A) + x.dot(x) + np.vdot(A, A) + np.inner(x, x) + np.einsum("i,ij,j", x, A, x) + x.argmax()
np.r_[x, t, 1]; np.c_[x, x]; np.concatenate([x, [t]]); np.vstack([A, x]); np.append(x, t)
np.kron(A, A) @ np.kron(A, A); A.reshape(2, 8).flatten(); np.array([[t, 1], [n, x[0]]]); x.tolist()
np.linspace(0, t, 5) + np.arange(5) / 3 + np.arange(0, 0.5, 0.1) + np.geomspace(1, n, 5)
np.polyval(x, t) + np.sinc(t) + np.logaddexp(t, n) + np.log2(t) + np.float64(t) + x[0].item()
la.norm(x) + la.norm(x, 1) + la.norm(x, np.inf) + la.norm(x, 3) + la.norm(x, 0) + la.norm(A, axis=1)
[la.norm(A, order) for order in ("fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf)]
la.det(A) + la.slogdet(A)[1] + la.cond(A) + la.matrix_rank(A); la.solve(A, x); la.inv(A)
la.pinv(A[:2]); la.pinv(A[:, :2]); la.matrix_power(A, 5); la.cholesky(A @ A.T); la.eigvalsh(A)
la.eigvalsh(np.eye(3)); la.svd(A[:3], compute_uv=False); la.multi_dot([A, A, x]); A @ A @ x
scipy.linalg.det(A) + scipy.special.expit(t) + scipy.special.xlogy(t, t) + scipy.special.ndtr(t)
abs(np.exp(1j * x).sum()) + (t + 2j).imag + abs(np.conj(x * 1j) @ x); np.allclose(x, x) + t
Raised(n).at(t); shuffled(x); np.log(x, out=np.full(4, t), where=x > 0); np.triu(A, 1); A.mT
np.diff(A > 0).sum(); A[np.outer(x > 0, x > 0)]; np.dot(x > 0, x > 0); la.matrix_power(A > 0, 2)
np.isclose(t, np.inf) + math.isclose(t, math.inf) + math.lgamma(-t) + divmod(t, 0.1)[1]
np.sqrt(x.astype(complex)).imag; A.flatten("F"); scipy.special.comb(n, 2) / scipy.special.factorial(n)
"""
ALLOWED = """
scipy.linalg.lu(A)[2]; scipy.linalg.expm(A); la.qr(A).R; la.eigh(A + A.T)[0]; la.svd(A)[1]
abs(la.eigvals(A)).max(); abs(np.fft.fft(x)); la.lstsq(A, x)[0]; np.quantile(x, 0.3)
scipy.stats.logistic.sf(t); scipy.stats.binom(n, t).sf(2); scipy.special.logsumexp(x)
scipy.integrate.quad(lambda s: math.exp(-t * s * s), 0, 1)[0]; pc.theory.angle_map(t)
np.std(x, dtype=float); np.median(A, axis=(0, 1)); np.fromiter((v for v in x), float)
pc.Generator([A])(x); la.norm(np.random.default_rng(n).normal(size=(200, 100)) * t, 2)
"""


def expressions(text):
    return [part.strip() for line in text.strip().splitlines() for part in line.split(";")]


def both_ways(expression):
    function = eval(f"lambda A, x, t, n: {expression}")  # so there is no source to read
    with evaluation(128) as state:
        centres, errors = floats(data_of(lift(function)(*lift((A, x, t, n), "exact"))))
    expected = np.asarray(function(A, x, t, n), dtype=float)
    np.testing.assert_allclose(centres, expected, rtol=1e-11, atol=1e-13)
    return state, errors / np.abs(expected).max()


@pytest.mark.parametrize("expression", expressions(ENCLOSED))
def test_ordinary_code_is_enclosed(expression):
    state, errors = both_ways(expression)
    assert not state.allowances
    assert errors.max() < 1e-15


@pytest.mark.parametrize("expression", expressions(ALLOWED))
def test_other_calls_get_an_allowance(expression):
    state, errors = both_ways(expression)
    assert state.allowances
    assert 1e-13 < errors.max() < 1e-5


@pytest.mark.parametrize("point", [1e-300, 1e-9, 0.3, 0.999999])
@pytest.mark.parametrize(
    "formula",
    [
        lambda m, t: (1 - m.cos(t)) / t**2,
        lambda m, t: m.acos(1 - t * t) - m.sqrt(2) * t,
        lambda m, t: m.log(1 + t) - t + t**2 / 2,
        lambda m, t: (1 + t) ** (1 / t) - m.e,
        lambda m, t: m.erfc(30 + t) * m.pi,
    ],
)
def test_the_ball_holds_the_true_value(formula, point):
    with mpmath.workdps(3000):
        digits = mpmath.nstr(formula(mpmath, mpmath.mpf(point)), 2900)
    with evaluation(5120):
        ball = lift(formula)(lift(math), lift(point, "exact")).ball
        truth = arb(digits)
        assert ball.overlaps(truth)
        assert ball.rad() < abs(truth) * 1e-100


@pytest.mark.parametrize("seed", range(5))
def test_spectra_are_enclosed_whatever_the_scale(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(5, 3)) * 10.0 ** rng.integers(-12, 12, size=3)
    with mpmath.workdps(300):
        truths = [
            mpmath.nstr(s, 200)
            for s in mpmath.svd_r(mpmath.matrix(matrix.tolist()), compute_uv=False)
        ]
    with evaluation(256):
        values = lift(la.svdvals)(lift(matrix, "exact"))
        assert all(
            value.ball.overlaps(arb(truth)) for value, truth in zip(values, truths, strict=True)
        )
        assert all(value.ball.rad() < 1e-10 * value.ball for value in values)


def test_integers_do_not_overflow_and_float32_is_exact():
    with evaluation(128):
        assert lift(lambda v: v @ v)(lift(np.array([10**10, 10**10]))) == 2 * 10**20
        third = lift(np.float32([1 / 3]), "exact")
        assert lift(lambda v: 3 * v[0] - 1)(third) == Fraction(1, 2**25)


def test_a_written_decimal_is_exact_and_a_rounded_one_is_not():
    with evaluation(128):
        assert lift(lambda k: 0.1 * k)(lift(30)) == 3
        with pytest.raises(Undecided):
            lift(eval("lambda k: (1 / 3) * k == 1"))(lift(3))


def test_folded_constants_are_read_from_the_source():
    with evaluation(128):
        assert lift(lambda k: (1 / 3) * k)(lift(3)) == 1
        assert lift(lambda: 1 - 1e-20)() == 1 - Fraction(1, 10**20)
        one, _, less = lift(lambda: (1.0, SCALE, 1 - 1e-20))()
        assert less < one == 1


def test_compiled_code_cannot_take_a_number_unnoticed():
    with evaluation(128), pytest.raises(Unsupported):
        math.sqrt(lift(2.5))


def test_the_original_is_untouched():
    log_of_calls = []
    with evaluation(128):
        lift(lambda t: log_of_calls.append(t))(lift(0.5))
    assert log_of_calls == []
    assert type(helper(0.5)) is float
