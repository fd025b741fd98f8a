"""landscape."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from priorcheck.commands.options import (
    AsJson,
    Device,
    Effort,
    Layers,
    Output,
    Seed,
    print_json,
    refuse_with,
    sizes,
)

if TYPE_CHECKING:
    from priorcheck.empirical.landscapes.landscape import Landscape
    from priorcheck.empirical.priors import Generator
    from priorcheck.theory.domains import Array

SENSING, PICTURE = "Measuring G(x0)", "The picture"
FORMATS = ("png", "svg", "pdf")
MAX_WEIGHTS, MAX_PANELS, ROWS_SHOWN = 1 << 26, 12, 20


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise ValueError(f"--x0 takes numbers between commas, got {text!r}") from None


def _stored_b(path: Path) -> Array:
    import numpy as np

    from priorcheck.empirical.readers import read_arrays

    arrays = read_arrays(path)
    if len(arrays) != 1 and "b" not in arrays:
        raise ValueError(f"{path} must hold one array, or one named b")
    return np.ravel(arrays["b"] if "b" in arrays else next(iter(arrays.values())))


def _variants(
    over: str | None, shape: list[int], measurements: int | None
) -> dict[str, tuple[list[int], int | None]]:
    """Each panel's title, layer sizes and number of measurements."""
    if over is None:
        return {"": (shape, measurements)}
    name, _, text = over.partition("=")
    if name not in ("width", "depth", "m"):
        raise ValueError(f"--over takes width=…, depth=… or m=…, got {over!r}")
    values = sizes("--over", text)
    if len(values) > MAX_PANELS or min(values) < 1 or (name == "depth" and max(values) > 100):
        raise ValueError(f"--over takes up to {MAX_PANELS} positive values, and depths up to 100")
    if name == "m":
        refuse_with("--over m", measurements=measurements)
        return {f"m = {m:,}": (shape, m) for m in values}
    if not shape:
        raise ValueError(f"--over {name} varies a random network, so it does not go with a file")
    k, *widths = shape
    varied = {
        "width": lambda first: [max(first * width // widths[0], 1) for width in widths],
        "depth": lambda depth: (widths + widths[-1:] * depth)[:depth],
    }
    return {f"{name} {value}": ([k, *varied[name](value)], measurements) for value in values}


def _random(shape: list[int], seed: int) -> Generator:
    from itertools import pairwise

    from priorcheck.empirical.priors import Generator

    if sum(into * out for into, out in pairwise(shape)) > MAX_WEIGHTS:
        raise ValueError(f"a random network may have {MAX_WEIGHTS:,} weights at most")
    return Generator.gaussian(shape, seed)


def _show(title: str, land: Landscape) -> None:
    import numpy as np

    from priorcheck.reports import terminal

    def text(x: Array) -> str:
        return np.array2string(x, precision=5, separator=", ", threshold=6, suppress_small=True)

    rows = [
        (
            "flat " * point.flat + point.kind,
            text(point.x),
            f"{point.value:.9g}",
            "yes" * point.on_kink,
        )
        for point in land.stationary[:ROWS_SHOWN]
    ]
    subject = f"{title}: " * bool(title) + f"{land.generator}"
    subject += "" if land.x0 is None else f", x0 = {text(land.x0)}"
    lowest = "Global minimum" if land.certified else "Lowest found"
    more = len(land.stationary) - len(rows)
    terminal.show(
        subject,
        terminal.table(["stationary point", "x", "L", "on a kink"], rows),
        *[f"… and {more:,} more, which --json lists."] * bool(more),
        f"{lowest}: L = {land.minimum:.9g} at {text(land.minimiser)}.",
        land.note,
    )


def landscape(
    file: Annotated[Path | None, Argument(help="A stored generator.", show_default=False)] = None,
    layers: Layers = None,
    output: Output = None,
    generator: Annotated[
        str | None, Option(help="k,d1,…: the sizes of a random one; by default 2,50,200.")
    ] = None,
    x0: Annotated[str | None, Option(help="The true latent, as 1,-0.5; by default random.")] = None,
    b: Annotated[Path | None, Option("--b", help="A file with your own b = (λ/m)·Aᵀy.")] = None,
    measurements: Annotated[
        int | None, Option(min=1, help="Bits; with none, b = G(x0).", rich_help_panel=SENSING)
    ] = None,
    dither: Annotated[float | None, Option(help="λ.", rich_help_panel=SENSING)] = None,
    noise: Annotated[
        float | None, Option(help="σ, before the sign.", rich_help_panel=SENSING)
    ] = None,
    vectors: Annotated[
        Literal["gaussian", "rademacher", "laplace", "student"] | None,
        Option(help="The law of a.", rich_help_panel=SENSING),
    ] = None,
    out: Annotated[
        Path | None, Option(help="A .png, .svg or .pdf file to draw in.", rich_help_panel=PICTURE)
    ] = None,
    view: Annotated[
        str | None,
        Option(
            help="Any of contours, expected, surface, sectors, steepest, descent, basins and "
            "profile, between commas; or all.",
            rich_help_panel=PICTURE,
        ),
    ] = None,
    over: Annotated[
        str | None,
        Option(help="Panels: width=25,400, depth=2,4 or m=100,1000.", rich_help_panel=PICTURE),
    ] = None,
    extent: Annotated[
        float | None, Option(help="Half the window's width.", rich_help_panel=PICTURE)
    ] = None,
    effort: Effort = "normal",
    seed: Seed = 0,
    device: Device = "cpu",
    as_json: AsJson = False,
) -> None:
    """List the stationary points of the one-bit risk, certify its minimum, and draw it."""
    import warnings

    import priorcheck as pc
    from priorcheck.empirical.measurements.onebit import ClippingWarning
    from priorcheck.empirical.readers import load_prior
    from priorcheck.empirical.runtime.devices import require_device
    from priorcheck.empirical.runtime.effort import stream

    require_device(device)
    if out is None:
        refuse_with("no picture; give --out FILE", view=view, extent=extent)
    else:
        from priorcheck.reports.plotting import check_views

        views = check_views((view or "contours").split(","))
        if out.suffix[1:].lower() not in FORMATS:
            raise ValueError(f"--out takes a .png, .svg or .pdf file, got {out}")
    stored, point, shape = None, None, []
    if file:
        refuse_with(file, generator=generator)
        prior, point = load_prior(file, output=output, layers=layers)
        if not isinstance(prior, pc.Generator):
            raise ValueError(f"{file} holds a decoder; a landscape takes a generator")
        stored = prior
    else:
        refuse_with("a random network", output=output, layers=layers)
        if len(shape := sizes("--generator", generator or "2,50,200")) < 2 or min(shape) < 1:
            raise ValueError(
                f"--generator takes k and at least one width, all positive, got {generator}"
            )
    sensing: dict[str, Any] = {"dither": dither, "noise": noise, "vectors": vectors}
    if b:
        refuse_with("--b", measurements=measurements, over=over, **sensing)

    lands, records = {}, []
    for title, (widths, bits) in _variants(over, shape, measurements).items():
        network = stored or _random(widths, seed)
        truth: Any = _numbers(x0) if x0 else point
        if truth is None and not b:
            truth = network.start(stream(seed, "x0"))
        facts: dict[str, Any] = {"generator": repr(network), "measurements": bits, "seed": seed}
        data = _stored_b(b) if b else network(network.latents(truth, "x0"))
        if bits:
            given = {name: value for name, value in sensing.items() if value is not None}
            with warnings.catch_warnings(
                record=True, action="always", category=ClippingWarning
            ) as told:
                sensed = pc.onebit(data, bits, seed=seed, device=device, **given)
            for warning in told or ():
                print(f"priorcheck: {warning.message}", file=sys.stderr)
            data = sensed.b
            facts |= {"dither": sensed.dither, "clipped": sensed.clipped, "clips": sensed.clips}
        else:
            refuse_with("b = G(x0); give --measurements", **sensing)
        if over:
            print(f"Exploring {title}…", file=sys.stderr)
        lands[title] = pc.landscape(network, data, truth, effort=effort, seed=seed)
        records.append({**facts, **lands[title].record()})

    if as_json:
        print_json(records if over else records[0])
    else:
        for title, land in lands.items():
            _show(title, land)
    if out:
        from priorcheck.empirical.runtime.files import write_atomically
        from priorcheck.reports.style import render

        figure = pc.plot(lands, view=views, extent=extent, device=device)
        write_atomically(out, render(figure, out.suffix[1:].lower()))
        print(f"Wrote {out}", file=sys.stderr)
