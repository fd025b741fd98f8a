"""lipschitz, rric and measurements-needed."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import priorcheck as pc
from priorcheck.commands import options
from priorcheck.commands.constants import RANDOM, Instance, report
from priorcheck.commands.options import AsJson, Search, Stored, argument, option, refuse_with
from priorcheck.reports import terminal

Radius = Annotated[float | None, option("Largest norm of the latents.")]


@dataclass(kw_only=True)
class Network:
    """A generator, from a file or at random."""

    file: Annotated[Path | None, argument("A file with the generator.")] = None
    stored: Stored
    generator: Annotated[str | None, option("k,d1,…: a generator's sizes.", RANDOM)] = None

    def load(self, seed: int) -> Any:
        if self.file:
            refuse_with(self.file, generator=self.generator)
            return self.stored.load(self.file)[0]
        if not self.generator:
            raise ValueError("give a file with the generator, or --generator for a random one")
        refuse_with("a random generator", **vars(self.stored))
        return options.random_generator(options.sizes("--generator", self.generator), seed)


def _on(generator: Any, radius: float | None) -> str:
    return f"{generator}, on " + ("all latents" if radius is None else f"latents up to {radius:g}")


def lipschitz(
    *, network: Network, radius: Radius = None, search: Search, as_json: AsJson = False
) -> None:
    """Bracket a generator's Lipschitz constant, in Euclidean norms."""
    found = pc.lipschitz(generator := network.load(search.seed), radius, **vars(search))
    subject = f"{_on(generator, radius)}."
    report(subject, {"Lipschitz constant": found}, as_json, radius=radius, seed=search.seed)


def rric(*, instance: Instance, search: Search, as_json: AsJson = False) -> None:
    """Bracket how far a matrix moves the inner products of a prior's differences."""
    matrix, prior, _ = instance.load(search.seed)
    found = pc.rric(matrix, prior, **vars(search))
    subject = f"A is {matrix.shape[0]} × {matrix.shape[1]}, on pairs of differences of {prior}."
    report(subject, {"RRIC": found}, as_json, seed=search.seed)


def measurements_needed(
    *,
    network: Network,
    alpha: Annotated[float, option("The set-REC constant to reach on differences.")] = 0.5,
    probability: Annotated[float, option("With which a Gaussian A must reach it.")] = 0.9,
    radius: Radius = None,
    slack: Annotated[float, option("By which ‖Av‖ may miss its limits.")] = 0.0,
    figure: Annotated[Path | None, option("Draw the curve: a PDF, PNG or SVG file.")] = None,
    search: Search,
    as_json: AsJson = False,
) -> None:
    """Tell how many Gaussian measurements are too few for a generator, and how many are enough."""
    from priorcheck.empirical.runtime import files

    if figure and figure.suffix.lower() not in (".pdf", ".png", ".svg"):
        raise ValueError(f"--figure takes a .pdf, .png or .svg file, got {figure}")
    generator = network.load(search.seed)
    found = pc.measurements_needed(
        generator, alpha, probability, radius=radius, slack=slack, **vars(search)
    )
    if as_json:
        options.print_json({**asdict(found), "radius": radius, "slack": slack, "seed": search.seed})
    else:
        goal = f"α ≤ {alpha:g} on differences" + f", with slack {slack:g}" * bool(slack)
        terminal.show(
            f"{_on(generator, radius)}: {goal}, with probability {probability:g}.",
            terminal.table(["", "measurements", "which is"], found.rows()),
        )
    if figure:
        from priorcheck.reports.style import render

        files.write_atomically(figure, render(pc.plot(found), figure.suffix[1:].lower()))
