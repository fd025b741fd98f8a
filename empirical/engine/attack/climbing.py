"""Local searches. Each raises a goal from a starting point, until it stalls or its work is spent."""

import math

import numpy as np
from scipy.optimize import minimize

from priorcheck.empirical.engine.attack import sampling
from priorcheck.empirical.engine.attack.charts import Chart
from priorcheck.empirical.engine.attack.points import Block, Point
from priorcheck.empirical.engine.attack.scores import NOTHING, TIE, Goal
from priorcheck.empirical.engine.attack.search import Search, Spent, Visit
from priorcheck.empirical.runtime import Array


class Climb:
    """Keeps the best point so far, preferring the later of two so as to cross plateaus.

    It gives up when, at its present pace, a violation is more than `horizon` of work away.
    """

    def __init__(self, search: Search, start: Visit, goal: Goal, size: int, horizon: float) -> None:
        self.search, self.rng, self.goal = search, search.rng, goal
        self.best, self.height = start, goal(start.scores)
        self.began, self.size, self.horizon = search.work, min(size, 50), horizon
        self.checked, self.patience = (search.work, self.height), 40 + 9 * self.size

    def __call__(self, point: Point) -> float:
        if self.search.work > self.checked[0] + self.patience:
            self._review()
        visit = self.search.visit(point)
        height = self.goal(visit.scores)
        if visit.scores and height >= self.height:
            self.best, self.height = visit, height
        return height

    def _review(self) -> None:
        (then, before), now = self.checked, self.search.work
        self.checked = now, self.height
        slow = (self.height - before) / (now - then) <= min(-self.height, 1) / self.horizon
        # The way to an equality case never slows in that sense, and never ends.
        tied = self.height > -1e-3 or not self.goal.scale_free(self.best.scores)
        if slow or (tied and now - self.began > 250 + 25 * self.size):
            raise Spent


def flip(climb: Climb) -> None:
    """Move one number at a time to the far end of its interval.

    Corners have many local summits. So a sweep that gains nothing is followed by two moves that
    may do harm, and from then on numbers go to 0 as well.
    """
    rng, point, height = climb.rng, climb.best.point, climb.height
    # A lone integer may be a size, and change the places.
    blocks = [i for i, block in enumerate(point) if block.free and not block.lone]
    places = [(i, entry) for i in blocks for entry in range(point[i].values.size)]
    zeros, kicks = 0.0, 0
    climb.patience *= 2
    while places:
        before = height
        for place in rng.permutation(len(places)):
            index, entry = places[place]
            values, numbers = point[index].values.copy(), point[index].numbers
            (low, high), middle = sampling.window(numbers), sampling.centre(numbers)
            if values.flat[entry] != middle and rng.random() < zeros:
                values.flat[entry] = middle
            else:
                upper = values.flat[entry] > low + (high - low) * rng.uniform(0.4, 0.6)
                values.flat[entry] = low if upper else high
            moved = [*point[:index], point[index].moved(values), *point[index + 1 :]]
            found = climb(moved)
            if found >= height - TIE * abs(height) or (kicks and found > NOTHING):
                point, height, kicks = moved, found, max(kicks - 1, 0)
        if height <= before + TIE * abs(before):
            zeros, kicks = 0.45, 2


def _changed(rng: np.random.Generator, block: Block) -> Array:
    numbers, values = block.numbers, block.values.copy()
    (low, high), middle = sampling.window(numbers), sampling.centre(numbers)
    move, reach, entry, other = rng.random(4)
    # Mostly one entry; else a row, a column or all of them.
    part = values.reshape(-1)[int(entry * values.size) :][:1]
    if reach < 0.08:
        part = values
    elif reach < 0.16 and values.ndim > 1:
        rows = values if reach < 0.12 else values.T
        part = rows[int(entry * len(rows))]
    if move < 0.2:
        part[...] = (low, high, middle)[int(3 * other)]
    elif move < 0.3:
        part[...] = sampling.mixed(rng, numbers, part.shape)
    elif move < 0.4:
        part[...] = values.flat[int(other * values.size)] if values.size > 1 else low + high - part
    elif move < 0.45:
        part *= -1
    elif move < 0.65:
        anchor = (middle, middle, low, high)[int(4 * other)]
        part[...] = anchor + (part - anchor) * math.exp(rng.normal() * 10 ** rng.uniform(-1.5, 0.5))
    elif numbers.integer and move < 0.9:
        part += (-2, -1, -1, 1, 1, 2)[int(6 * other)]
    else:
        size = min(high - low, 4 * abs(values - middle).max()) or high - low
        part += rng.normal(size=part.shape) * size * 10 ** (-3 * other**2 - 0.3)
    return values


def mutated(rng: np.random.Generator, point: Point, sizes: bool = True) -> Point:
    """The point with a random change or two. Without `sizes`, lone small integers stay."""
    point, free = list(point), [index for index, block in enumerate(point) if block.free]
    if not sizes:
        free = [index for index in free if point[index].fine or not point[index].lone] or free
    for _ in range(1 + (rng.random() < 0.2) if free else 0):
        # The larger of two, since a matrix has more to offer than its size has.
        pair = (free[int(len(free) * rng.random())] for _ in range(2))
        index = max(pair, key=lambda i: point[i].values.size)
        point[index] = point[index].moved(_changed(rng, point[index]))
    return point


def mutate(climb: Climb) -> None:
    """Try random changes, and keep those that do no harm."""
    sizes = climb.rng.random() < 0.4  # shrinking is often a quick gain that leads nowhere
    while any(block.free for block in climb.best.point):
        climb(mutated(climb.rng, climb.best.point, sizes))


def evolve(climb: Climb, chart: Chart) -> None:
    """A (1+1) evolution strategy that learns its covariance: kinks and hypotheses do not stop it."""
    size, low, high = chart.size, chart.low, chart.high
    here, path, factor = np.zeros(size), np.zeros(size), np.eye(size)
    step, rate = 10 ** climb.rng.uniform(-2.5, -0.7), 0.2
    memory, learning, damping = 2 / (size + 2), 2 / (size**2 + 6), 1 + size / 2
    while 1e-12 < step < 1e3:
        noise = climb.rng.normal(size=size)
        direction, before = factor @ noise, climb.height
        there = np.minimum(np.maximum(here + step * direction, low), high)
        height = climb(chart(there))
        if height == NOTHING:
            # Narrow the steps across the edge of the hypotheses, in order to slide along it.
            factor -= 0.1 / (size + 2) * np.outer(direction, noise / (noise @ noise))
            step *= math.exp(-0.05 / damping)
            continue
        if height > before:
            here, path = there, (1 - memory) * path + math.sqrt(memory * (2 - memory)) * direction
            pulled = np.linalg.solve(factor, path)
            length = pulled @ pulled
            stretch = (math.sqrt(1 + learning * length / (1 - learning)) - 1) / length
            factor = math.sqrt(1 - learning) * (factor + stretch * np.outer(path, pulled))
        rate += ((height > before) - rate) / 12
        step *= math.exp((rate - 2 / 11) / (9 / 11) / damping)


def quasi_newton(climb: Climb, chart: Chart) -> None:
    """L-BFGS-B on finite differences."""
    bounds, first = np.transpose([chart.low, chart.high]), climb.height
    unit = min(abs(first), 1) if climb.goal.view == 0 else abs(first)
    coarse = any(block.numbers.integer or block.numbers.bits < 64 for _, block in chart.blocks)
    delta = 1e-3 if coarse else 1e-7

    def loss(step: Array) -> float:
        height = climb(chart(step)) if np.isfinite(step).all() else NOTHING
        return math.asinh(min(max((first - height) / (unit or 1), -1e100), 1e100))

    def with_slope(step: Array) -> tuple[float, Array]:
        value, slope = loss(step), np.zeros(len(step))
        if value > 200:  # no score: a modest rise makes the line search step back
            return 1.0, slope
        for i in range(len(step)):
            near = step.copy()
            near[i] += (shift := delta if step[i] + delta <= bounds[i, 1] else -delta)
            change = loss(near) - value
            slope[i] = change / shift if abs(change) < 1 else 0
        return value, slope

    start = np.zeros(chart.size)
    minimize(with_slope, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-7})
