"""How large the draws that were not made could be. No sample shows that, so the function is asked.

It is run on intervals that hold each random number but for a tiny chance, and again for ever smaller
chances. Where intervals cannot follow it, numbers from those far tails go on in their place.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from priorcheck.empirical.engine.estimates.followed import Followed
from priorcheck.empirical.engine.estimates.spans import Span, span
from priorcheck.empirical.runtime import Array, stream

Sampler = Callable[[np.random.Generator, int], Any]
Range = tuple[Any, Any]

CHANCES = 10.0 ** -np.array([9, 11, 14, 18, 24, 34, 50, 80, 140, 300])  # of one tail of one number
SIZE = 47  # draws at each chance; no other axis is likely to be this long


class Tails(NamedTuple):
    """A draw lies in [low, high] but rarely, and those that do not move its mean by at most `rest`."""

    low: Array
    high: Array
    rest: tuple[Array, Array]  # downwards and upwards
    enclosed: bool  # otherwise these rest on trials
    rarest: float = 1.0  # the chance of an outcome that no trial is sure to have met


def _gamma(q: float, shape: Any, scale: Any = 1.0) -> Range:
    """From the usual bounds on the two tails."""
    depth = -math.log(q)
    spread = np.sqrt(2 * shape * depth)
    least = np.maximum(shape - spread, q ** (1 / shape) * np.maximum(shape / math.e, 0.5))
    return scale * least, scale * (shape + spread + depth)


def _normal(q: float, loc: Any = 0.0, scale: Any = 1.0) -> Range:
    reach = math.sqrt(-2 * math.log(q)) * scale
    return loc - reach, loc + reach


def _count(q: float, mean: Any, variance: Any, most: Any = np.inf) -> Range:
    """From Bernstein's inequality."""
    reach = np.sqrt(-2 * variance * math.log(q)) - math.log(q)
    return np.maximum(np.floor(mean - reach), 0), np.minimum(np.ceil(mean + reach), most)


def _binomial(q: float, n: Any, p: Any) -> Range:
    mean = np.multiply(n, p)
    return _count(q, mean, mean * np.subtract(1, p), n)


def _laplace(q: float, loc: Any = 0.0, scale: Any = 1.0) -> Range:
    return loc + math.log(q) * scale, loc - math.log(q) * scale


def _uniform(q: float, low: Any = 0.0, high: Any = 1.0) -> Range:
    q = max(q, 2.0**-1000)
    return low + (high - low) * q, high - (high - low) * max(q, 2.0**-53)


def _integers(q: float, low: Any, high: Any = None, endpoint: bool = False) -> Range:
    low, high = (0, low) if high is None else (low, high)
    return low, high - (not endpoint)


def _choice(q: float, a: Any, replace: bool = True, p: Any = None) -> Range:
    return (np.min(a, axis=0), np.max(a, axis=0)) if np.ndim(a) else (0, a - 1)


# For each method of a NumPy generator: the place of `size` among its arguments, and its range.
_RANGES: dict[str, tuple[int, Callable[..., Range]]] = {
    "normal": (2, _normal),
    "standard_normal": (0, _normal),
    "lognormal": (2, lambda q, mean=0.0, sigma=1.0: tuple(np.exp(_normal(q, mean, sigma)))),
    "random": (0, _uniform),
    "uniform": (2, _uniform),
    "gamma": (2, _gamma),
    "standard_gamma": (1, _gamma),
    "chisquare": (1, lambda q, df: _gamma(q, df / 2, 2)),
    "exponential": (1, lambda q, scale=1.0: (q * scale, -math.log(q) * scale)),
    "standard_exponential": (0, lambda q: (q, -math.log(q))),
    "laplace": (2, _laplace),
    "logistic": (2, _laplace),
    "gumbel": (2, _laplace),
    "rayleigh": (1, lambda q, scale=1.0: (math.sqrt(q) * scale, _normal(q, 0, scale)[1])),
    "weibull": (1, lambda q, a: (q ** (1 / np.float64(a)), (-math.log(q)) ** (1 / np.float64(a)))),
    "triangular": (3, lambda q, left, mode, right: (left, right)),
    "multinomial": (2, lambda q, n, pvals: _binomial(q, n, pvals)),
    "standard_cauchy": (0, lambda q: (-1 / q, 1 / q)),
    "standard_t": (1, lambda q, df: tuple(s * np.sqrt(df * (q ** (-2 / np.float64(df)) - 1)) for s in (-1, 1))),
    "pareto": (1, lambda q, a: (0, q ** (-1 / np.float64(a)))),
    "beta": (2, lambda q, a, b: (0 * np.add(a, b), 1)),
    "integers": (2, _integers),
    "choice": (1, _choice),
    "binomial": (2, _binomial),
    "poisson": (1, lambda q, lam=1.0: _count(q, np.asarray(lam), np.asarray(lam))),
    "geometric": (1, lambda q, p: (1, np.ceil(-math.log(q) / np.asarray(p)))),
}  # fmt: skip


def _rarest_choice(a: Any, replace: bool = True, p: Any = None) -> float:
    if p is None:
        return 1 / float(len(a) if np.ndim(a) else a)
    return float(np.min(p, where=np.greater(p, 0), initial=1))


def _lean(values: Array, low: Array, high: Array, chance: float, ranged: Any) -> None:
    """In two draws all numbers lean one way, which a product or a likelihood ratio may wait for."""
    count = values[0].size
    each = chance ** (1 / count)
    if ranged is _normal:
        values[:2] += np.multiply.outer([-1, 1], high[0] - low[0]) / math.sqrt(4 * count)
    elif ranged is _uniform:
        ends = np.array([low[0], high[1]])
        values[:2] = ends + (values[:2] - ends) * each
    elif ranged in (_integers, _choice) and each <= 1 / max(1 + np.max(high - 1.0 * low), 2):
        values[:2] = low[0], high[1]


class _Extreme(np.random.Generator):
    """About one number in each of its draws is far out. If `followed`, they carry their intervals."""

    def __init__(self, chance: float, followed: bool) -> None:
        self._plain = stream(0, "tails", float(chance))
        super().__init__(self._plain.bit_generator)
        self.chance, self.followed, self.enclosed = chance, followed, followed
        self.count = 0  # of the random numbers so far
        self.rarest = 1.0  # the least chance of an outcome that need not lie in a tail

    def lose(self) -> None:
        self.enclosed = False

    def __getattribute__(self, name: str) -> Any:
        if name in _RANGES:
            return lambda *args, **kwargs: self._draw(name, args, kwargs)
        if name in vars(np.random.Generator) and not name.startswith("_"):
            self.enclosed = False
        return super().__getattribute__(name)

    def _draw(self, name: str, args: Any, kwargs: Any) -> Any:
        values = np.asarray(getattr(self._plain, name)(*args, **kwargs))
        place, ranged = _RANGES[name]
        args = (*args[:place], *args[place + 1 :])
        kwargs = {key: x for key, x in kwargs.items() if key not in ("size", "dtype")}
        low, high = (np.broadcast_to(x, values.shape) for x in ranged(self.chance, *args, **kwargs))
        self.count += values.size
        if name == "integers":
            self.rarest = min(self.rarest, 1 / (1 + np.subtract(high, low, dtype=float).max()))
        elif name == "choice":
            self.rarest = min(self.rarest, _rarest_choice(*args, **kwargs))
        else:
            coins = self._plain.random((2, *values.shape))
            far = coins[0] < min(0.5, SIZE / values.size)
            values = np.where(far, np.where(coins[1] < 0.5, low, high), values).astype(values.dtype)
        if values.ndim > 1 and len(values) == SIZE:
            _lean(values, low, high, self.chance, ranged)
        if not self.followed or not values.ndim:
            self.lose()
            return values[()]
        return Followed(values, Span(low, high, ranged is _normal, values.dtype == bool), self.lose)


class _Level(NamedTuple):
    low: Array
    high: Array
    beyond: float  # the chance that one of a draw's random numbers is further out
    enclosed: bool
    rarest: float


def _level(sample: Sampler, chance: float) -> _Level | None:
    """None if the function fails there."""
    for followed in (True, False):
        try:
            draws = sample(rng := _Extreme(chance, followed), SIZE)
            found = draws.span if isinstance(draws, Followed) else span(np.asarray(draws, float))
        except Exception:  # the user's code, on what it never expected
            continue
        low, high = np.fmin.reduce(found.low), np.fmax.reduce(found.high)
        enclosed = rng.enclosed and isinstance(draws, Followed)
        rarest = 1.0 if enclosed else rng.rarest  # in table[rng.integers(n)] any entry may be huge
        return _Level(low, high, 2 * chance * rng.count / SIZE, enclosed, rarest)
    return None


def _from_levels(found: list[_Level | None]) -> Tails | None:
    if not (levels := [level for level in found if level]):
        return None
    lows = np.fmin.accumulate([level.low for level in levels])
    highs = np.fmax.accumulate([level.high for level in levels])
    beyond = np.reshape([level.beyond for level in levels[:-1]], (-1,) + (1,) * (lows.ndim - 1))
    down, up = (np.nansum(beyond * np.abs(ends[1:] - ends[0]), axis=0) for ends in (lows, highs))
    enclosed = len(levels) == len(found) and all(level.enclosed for level in levels)
    return Tails(lows[0], highs[0], (down, up), enclosed, min(level.rarest for level in levels))


@np.errstate(all="ignore")
def tails(sample: Sampler) -> Tails | None:
    """None if the function fails on every trial. Three chances do for one that grows slowly."""
    level = functools.cache(functools.partial(_level, sample))
    rough = _from_levels([*map(level, CHANCES[[0, 2, -1]])])
    if rough and rough.enclosed and (np.add(*rough.rest) < 1e-7 * (rough.high - rough.low)).all():
        return rough
    return _from_levels([*map(level, CHANCES)])
