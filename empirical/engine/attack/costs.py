"""Refusing a claim whose cost grows with an integer that has no useful bound, as that of 2**n does."""

import math
import time
import tracemalloc
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from priorcheck.empirical.engine.attack import sampling
from priorcheck.empirical.engine.attack.points import Block, Follower, Point
from priorcheck.empirical.engine.strategies.drawing import Shape
from priorcheck.empirical.engine.strategies.nodes import Numbers, Rejected
from priorcheck.empirical.runtime import Array, stream
from priorcheck.empirical.runtime.memory import installed

WIDE = 2**24
NOTABLE = np.array([2**22, 0.25])  # bytes and seconds from which a cost is carried forward
HOUR = 3600
# Small steps at first, so that even 2**2**n is stopped in time.
RAMP = [2, 8, 16, 22, 26, 32, *(4**k for k in range(3, 27))]


def least(rng: np.random.Generator, numbers: Numbers, shape: Shape) -> Array:
    """A style of sampling in which every integer is small."""
    if numbers.integer and numbers.high - numbers.low > WIDE:
        return np.full(shape, sampling.centre(numbers) + 1)
    return sampling.uniform(rng, numbers, shape)


def _is_wide(block: Block) -> bool:
    return block.numbers.integer and block.free and block.numbers.high - block.numbers.low > WIDE


def _cost(call: Callable[[], Any]) -> Array:
    """Bytes at the peak, and seconds. Only a refusal rests on the clock, and never a verdict."""
    if started := not tracemalloc.is_tracing():
        tracemalloc.start()
    try:
        tracemalloc.reset_peak()
        held, began = tracemalloc.get_traced_memory()[0], time.thread_time()
        call()
        return np.array([tracemalloc.get_traced_memory()[1] - held, time.thread_time() - began])
    finally:
        if started:
            tracemalloc.stop()


def refuse_costly_integers(strategies: Mapping[str, Any], run: Callable[[Point], Any]) -> None:
    """Calls `run` on points whose wide integers rise step by step, while that stays affordable."""
    follower = Follower((), least, stream(0, "probe"))
    with suppress(Rejected):  # the choices so far are enough to start from
        follower.instance(strategies)
    if not (wide := [block for block in follower.point if _is_wide(block)]):
        return
    reach = max(np.abs(block.numbers.box).max() for block in wide)

    def at(size: int) -> Point:
        return [
            b.moved(np.full(b.values.shape, size if b.numbers.box[1] > WIDE / 2 else -size, float))
            if _is_wide(b)
            else b
            for b in follower.point
        ]

    run(at(1))  # which imports and compiles
    usual, limits = np.full(2, math.inf), np.array([installed(), HOUR])
    before = np.zeros(2, bool)
    for size in (size for size in RAMP if size <= reach):
        cost = _cost(lambda size=size: run(at(size)))  # type: ignore[misc]
        high = (cost > NOTABLE + 8 * usual) & (cost * reach / size > limits)
        # A slow call may only have imported or compiled something, so it takes two in a row.
        if high[0] or (high & before)[1]:
            what = f"{cost[0] / 2**20:,.0f} MiB" if high[0] else f"{cost[1]:.1f} s"
            raise ValueError(
                f"the cost grows with {wide[0].name}: one call takes {what} at {size:,}, and its "
                f"strategy goes up to {reach:.3g}; give it a lower max_value"
            )
        usual, before = np.minimum(usual, cost), high
