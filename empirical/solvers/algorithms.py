"""Solvers that are written as a user's are."""

from collections.abc import Iterator
from itertools import count

from priorcheck.empirical.runtime import Array
from priorcheck.empirical.solvers.problem import Problem

GROWING = 100  # steps; a denoiser's fixed point depends on η, so η must settle


def printed(problem: Problem, step: float = 1.0) -> Iterator[Array]:
    """Algorithm 1 of the Net-PGD paper for the linear model, and Algorithm 2 for magnitudes."""
    x = problem.start
    while True:
        x = problem.project(x - step * problem.gradient(x))
        yield x


def backtracking(problem: Problem) -> Iterator[Array]:
    """The same with an η that grows at first, and shrinks if a move meets too much curvature."""
    x, step = problem.start, 1.0
    loss, gradient = problem.loss(x), problem.gradient(x)
    for number in count():
        for _ in range(200):
            moved = problem.project(x - step * gradient)
            value, there, move = problem.loss(moved), problem.gradient(moved), moved - x
            # The gradients keep their digits near a minimum, and the losses see past a plateau.
            rise, allowed = value - loss - gradient @ move, move @ move / step
            if (there - gradient) @ move <= allowed and rise <= allowed + 1e-9 * abs(loss):
                break
            step *= 0.7
        x, loss, gradient, step = moved, value, there, step * (1.5 if number < GROWING else 1)
        yield x
