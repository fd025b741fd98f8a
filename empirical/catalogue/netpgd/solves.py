"""The Net-PGD paper's experiments, as a flat list of independent solves."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from priorcheck.empirical.measurements.operators import gaussian_matrix
from priorcheck.empirical.priors import Decoder
from priorcheck.empirical.priors.image_decoder import LatentKind
from priorcheck.empirical.runtime.effort import Effort, one_thread, stream
from priorcheck.empirical.solvers.fitting import fit
from priorcheck.empirical.solvers.outcome import aligned, nmse
from priorcheck.empirical.solvers.solving import solve
from priorcheck.theory.domains import Array

NETWORKS = ("net-gd", "net-pgd")
RIVALS = {"linear": ("lasso", "tv"), "magnitude": ("sparta",)}
RATES = {"linear": (0.08, 0.1, 0.15, 0.2, 0.25, 0.3), "magnitude": (0.1, 0.2, 0.3, 0.5, 1.0, 3.0)}
PICTURED = {"linear": 0.1, "magnitude": 0.3}  # the rates of Figures 1(a) and 2(a)

# Table 1 as printed: the image, n/d, the nMSE and the mean δ_i.
TABLE = (
    ("digit", 0.2, 0.098, 0.914),
    ("digit", 0.5, 0.018, 0.942),
    ("face", 0.4, 0.020, 0.913),
    ("face", 0.6, 0.015, 0.915),
)


@dataclass(frozen=True)
class Task:
    """One solve, or with the method "fit" the decoder's own best image. `part` is where it is shown."""

    part: str
    subject: str
    image: Array = field(repr=False, compare=False)
    model: str
    rate: float
    method: str
    draw: int = 0
    seed: int = 0
    effort: Effort = "normal"
    latent: LatentKind = "uniform"


@dataclass(frozen=True)
class Outcome:
    """`distances` is δ_i from the solver's own start, and from PyTorch's default weights."""

    task: Task
    estimate: Array
    nmse: float
    status: str
    seconds: float
    distances: tuple[float, float] | None = None


def perform(task: Task) -> Outcome:
    """Every method gets the same A for the same model, rate, draw and seed."""
    truth, distances = task.image.ravel(), None
    rng = stream(task.seed, "experiments", task.model, task.rate, task.draw)
    seed = int(rng.integers(2**32))
    decoder = Decoder.for_image(task.image.shape, latent=task.latent, seed=seed)
    with one_thread():
        if task.method == "fit":
            start, found = time.process_time(), fit(decoder, truth, effort=task.effort, seed=seed)
        else:
            A = gaussian_matrix(rng, int(task.rate * truth.size), truth.size)
            y, start = (
                A @ truth if task.model == "linear" else np.abs(A @ truth),
                time.process_time(),
            )
            found = solve(
                A, y, decoder, task.model, method=task.method, effort=task.effort, seed=seed
            )
    seconds = time.process_time() - start
    if task.method in NETWORKS:
        default = nmse(decoder(decoder.random_weights(seed)), found.signal) ** 0.5
        distances = found.statistics["initial_distance"], default
    estimate = aligned(found.signal, truth, task.model).reshape(task.image.shape)
    return Outcome(task, estimate, nmse(estimate, truth), found.status, seconds, distances)


def tasks(
    digits: Sequence[Array],
    faces: Sequence[Array],
    draws: int,
    effort: Effort,
    seed: int,
) -> list[Task]:
    """Figures 1 and 2 and Table 1. The curves and the table use the first digit and the first face."""
    listed = list[Task]()

    def add(
        part: str,
        subject: str,
        image: Array,
        model: str,
        rate: float,
        methods: Sequence[str],
        count: int,
    ) -> None:
        listed.extend(
            Task(part, subject, image, model, rate, method, draw, seed, effort)
            for method in methods
            for draw in range(count)
        )

    for model, figure in (("linear", "1"), ("magnitude", "2")):
        methods = (*NETWORKS, *RIVALS[model])
        for number, image in enumerate(digits):
            add(
                f"{figure}a", f"digit {number}", image, model, PICTURED[model], ("fit", *methods), 1
            )
        for number, image in enumerate(faces, 1):
            for rate in (0.1,) if model == "linear" else (0.1, 0.5):
                add(f"{figure}b", f"face {number}", image, model, rate, ("fit", *methods), 1)
        for rate in RATES[model]:
            add(f"{figure}c", "digit 0", digits[0], model, rate, methods, draws)
    for subject, rate, *_ in TABLE:
        for image in (digits if subject == "digit" else faces)[:1]:
            add("table", subject, image, "magnitude", rate, ["net-pgd"], draws)
    return listed
