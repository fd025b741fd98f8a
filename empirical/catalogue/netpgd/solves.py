"""The Net-PGD paper's experiments, as a flat list of independent solves."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import priorcheck as pc

from ..shared.internals import (
    Array,
    Effort,
    LatentKind,
    full_model,
    gaussian_matrix,
    one_thread,
    stream,
)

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

    def __str__(self) -> str:
        task = self.task
        return f"{task.subject}, {task.model} {task.rate:g}, {task.method}: nMSE {self.nmse:.2g}"


def perform(task: Task) -> Outcome:
    """Every method gets the same A for the same model, rate, draw and seed."""
    truth, distances = task.image.ravel(), None
    rng = stream(task.seed, "experiments", task.model, task.rate, task.draw)
    seed = int(rng.integers(2**32))
    decoder = pc.Decoder.for_image(task.image.shape, latent=task.latent, seed=seed)
    loss, settings = full_model(task.model), dict[str, Any](effort=task.effort, seed=seed)
    A = gaussian_matrix(rng, int(task.rate * truth.size), truth.size)
    with one_thread():
        y, start = loss.measure(A @ truth), time.process_time()
        if task.method == "fit":
            found = pc.fit(decoder, truth, **settings)
        else:
            found = pc.solve(A, y, decoder, task.model, method=task.method, **settings)
    seconds = time.process_time() - start
    if task.method in NETWORKS:
        default = pc.nmse(decoder(decoder.random_weights(seed)), found.signal) ** 0.5
        distances = found.statistics["initial_distance"], default
    estimate = loss.aligned(found.signal, truth).reshape(task.image.shape)
    return Outcome(task, estimate, pc.nmse(estimate, truth), found.status, seconds, distances)


def tasks(
    digits: Sequence[Array], faces: Sequence[Array], draws: int, effort: Effort, seed: int
) -> list[Task]:
    """Figures 1 and 2 and Table 1. The curves and the table use the first digit and the first face."""
    shown = (
        [(f"digit {i}", x) for i, x in enumerate(digits)],
        [(f"face {i}", x) for i, x in enumerate(faces, 1)],
    )
    grids: list[tuple[Any, ...]] = []  # the part, and axes for the image, model, rate, method, draw
    for model, figure, face_rates in (("linear", 1, [0.1]), ("magnitude", 2, [0.1, 0.5])):
        methods = (*NETWORKS, *RIVALS[model])
        grids += [
            (f"{figure}a", shown[0], [model], [PICTURED[model]], ("fit", *methods), [0]),
            (f"{figure}b", shown[1], [model], face_rates, ("fit", *methods), [0]),
            (f"{figure}c", shown[0][:1], [model], RATES[model], methods, range(draws)),
        ]
    for subject, rate, *_ in TABLE:
        first = [(subject, x) for x in (digits if subject == "digit" else faces)[:1]]
        grids.append(("table", first, ["magnitude"], [rate], ["net-pgd"], range(draws)))
    return [
        Task(part, subject, image, model, rate, method, draw, seed, effort)
        for part, *axes in grids
        for (subject, image), model, rate, method, draw in product(*axes)
    ]
