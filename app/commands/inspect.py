"""inspect."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from priorcheck.commands.options import (
    AsJson,
    Effort,
    Key,
    Layers,
    Output,
    Seed,
    Widths,
    print_json,
    sizes,
)

if TYPE_CHECKING:
    from priorcheck.empirical.constants.inspection import Inspection


def _show(result: Inspection) -> None:
    from priorcheck.empirical.constants.inspection import LATENTS
    from priorcheck.empirical.runtime.digits import down, interval
    from priorcheck.reports.terminal import show, table

    show(result.subject, "")
    if result.layers:
        rows = [
            (
                f"{layer.inputs} → {layer.outputs}",
                f"{layer.outputs / layer.inputs:.3g}",
                "" if layer.dead is None else str(layer.dead),
                interval(layer.stored.lower, layer.stored.upper),
                f"{layer.scale:.4g}",
                interval(layer.rescaled.lower, layer.rescaled.upper),
                down(layer.floor),
                interval(layer.on_range.lower, layer.on_range.upper) if layer.on_range else "",
            )
            for layer in result.layers
        ]
        headers = [
            "Layer",
            "Expansion",
            "Dead",
            "WDC error",
            "Best scale",
            "Error there",
            "No scale under",
            "On its range",
        ]
        show(
            table(headers, rows),
            f"Dead is an estimate: never on in {LATENTS:,} Gaussian latents.",
            "",
        )
    if result.gain is not None:
        show(f"Squared gain {result.gain:.4g}: the mean of ‖Ax‖²/‖x‖². The theorems assume 1.", "")
        constants = [
            (
                c.over,
                interval(c.stored.lower, c.stored.upper),
                f"{c.scale:.4g}",
                interval(c.rescaled.lower, c.rescaled.upper),
            )
            for c in result.constants
        ]
        show(table(["α on", "As stored", "Best scale", "At the best scale"], constants), "")
    show(
        table(
            ["Theorem", "Needs", "Found", ""],
            [(h.theorem, h.needs, h.found, h.outcome) for h in result.hypotheses],
        )
    )


def inspect(
    file: Annotated[Path, Argument(help="A network, or a sensing matrix.")],
    layers: Layers = None,
    output: Output = None,
    widths: Widths = None,
    key: Key = None,
    prior: Annotated[Path | None, Option(help="For a matrix: the prior to measure α on.")] = None,
    effort: Effort = "quick",
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Tell which hypotheses a network or a matrix meets, and by what factor it misses the rest."""
    import priorcheck as pc
    from priorcheck.empirical.readers.networks import holds_network, load_prior

    options = sizes("--widths", widths) if widths else None, output, layers
    if prior is None and key is None and (any(options) or holds_network(file)):
        result = pc.inspect(load_prior(file, *options)[0], effort=effort, seed=seed)
    else:
        matrix = pc.load_matrix(file, key)
        result = pc.inspect(
            matrix, load_prior(prior, *options)[0] if prior else None, effort=effort, seed=seed
        )
    if as_json:
        print_json(asdict(result))
    else:
        _show(result)
