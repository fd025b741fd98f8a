"""landscape."""

import sys
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import priorcheck as pc
from priorcheck.commands import options
from priorcheck.commands.options import Search, Stored, argument, option, refuse_with, sizes
from priorcheck.reports import terminal

SENSING, PICTURE = "Measuring G(x0)", "The picture"
VIEWS = "contours, expected, surface, sectors, steepest, descent, basins and profile"
MODELS = (
    "onebit (the default), linear (with --matrix), magnitude, spiked, or your own as FILE.py:NAME."
)
MAX_PANELS = 12

Law = Literal["gaussian", "rademacher", "laplace", "student"]


@dataclass
class Sensing:
    dither: Annotated[float | None, option("For bits: λ.", SENSING)] = None
    noise: Annotated[float | None, option("σ of each measurement or entry.", SENSING, min=0)] = None
    vectors: Annotated[Law | None, option("For bits: the law of a.", SENSING)] = None

    def bits(self, signal: Any, count: int, **settings: Any) -> Any:
        settings |= {name: value for name, value in vars(self).items() if value is not None}
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as told:
            sensed = pc.onebit(signal, count, **settings)
        for warning in told or ():
            print(f"priorcheck: {warning.message}", file=sys.stderr)
        return sensed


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
    if len(shape) < 2 or min(shape) < 1:
        raise ValueError(f"--over {name} varies a random network's widths, not those of a file")
    k, *widths = shape
    varied = {
        "width": lambda first: [max(first * width // widths[0], 1) for width in widths],
        "depth": lambda depth: (widths + widths[-1:] * depth)[:depth],
    }
    return {f"{name} {value}": ([k, *varied[name](value)], measurements) for value in values}


def landscape(
    *,
    file: Annotated[Path | None, argument("A stored generator.")] = None,
    stored: Stored,
    generator: Annotated[str | None, option("k,d1,…: a random one; by default 2,50,200.")] = None,
    x0: Annotated[str | None, option("The true latent, as 1,-0.5; by default random.")] = None,
    model: Annotated[str | None, option(MODELS)] = None,
    radius: Annotated[
        float | None, option("Of a ball of latents; any network is certified on it.")
    ] = None,
    tolerance: Annotated[
        float | None, option("The gap, over ‖b‖², that counts as certified.")
    ] = None,
    b: Annotated[
        Path | None, option("A file with your data: y, M, or for bits (λ/m)·Aᵀy.", None, "--b")
    ] = None,
    matrix: Annotated[Path | None, option("A file with A.")] = None,
    key: options.Key = None,
    table: options.Table,
    measurements: Annotated[
        int | None, option("Bits, rows of a Gaussian A, or Wishart samples.", SENSING, min=1)
    ] = None,
    sensing: Sensing,
    out: Annotated[Path | None, option("A .png, .svg or .pdf file to draw in.", PICTURE)] = None,
    view: Annotated[str | None, option(f"Any of {VIEWS}, between commas; or all.", PICTURE)] = None,
    over: Annotated[
        str | None, option("Panels: width=25,400, depth=2,4 or m=9,99.", PICTURE)
    ] = None,
    extent: Annotated[float | None, option("Half the window's width.", PICTURE)] = None,
    descend: Annotated[
        list[str] | None, option("Draw the solver's path from this latent.", PICTURE)
    ] = None,
    search: Search,
    device: options.Device = "cpu",
    as_json: options.AsJson = False,
) -> None:
    """List the stationary points of a loss, certify its minimum, and draw it."""
    from priorcheck.empirical.measurements.models import full_model, load_model
    from priorcheck.empirical.readers.arrays import load_named
    from priorcheck.empirical.readers.labels import Layout
    from priorcheck.empirical.runtime import devices, files, stream

    devices.require_device(device)
    if out is None:
        refuse_with("no picture; give --out FILE", view=view, extent=extent, descend=descend)
    else:
        from priorcheck.empirical.runtime import ownership
        from priorcheck.reports import plotting, style

        views, kind = plotting.check_views((view or "contours").split(",")), out.suffix[1:].lower()
        if kind not in ("png", "svg", "pdf"):
            raise ValueError(f"--out takes a .png, .svg or .pdf file, got {out}")
        files.require_writable(out.parent)
        if out.exists() and (old := out.read_bytes()) and not ownership.is_our_figure(old):
            raise ownership.not_ours(out)
    if file:
        refuse_with(file, generator=generator)
        (prior, point), shape = stored.load(file), []
        if not isinstance(prior, pc.Generator):
            raise ValueError(f"{file} holds a decoder; a landscape takes a generator")
    else:
        refuse_with("a random network", **vars(stored))
        prior, point, shape = None, None, sizes("--generator", generator or "2,50,200")
    full = full_model(load_model(model or ("linear" if matrix else "onebit")))
    if b:
        refuse_with("--b", measurements=measurements, over=over, **vars(sensing))
    elif not matrix:
        refuse_with("a simulated b", **vars(table))
    if matrix:
        refuse_with("--matrix", measurements=measurements, over=over)
    else:
        refuse_with("no --matrix", key=key)
    if not full.dithered:
        refuse_with(f"--model {full}", dither=sensing.dither, vectors=sensing.vectors)
    if descend:
        refuse_with("--descend", over=over)
    given = pc.load_matrix(matrix, key, **vars(table)) if matrix else None
    own = load_named(b, None, "b", layout=Layout(**vars(table))) if b else None
    own = own.ravel() if own is not None and own.size == max(own.shape, default=1) else own

    lands, records, seed = {}, [], search.seed
    for title, (widths, bits) in _variants(over, shape, measurements).items():
        G = prior or options.random_generator(widths, seed)
        truth = sizes("--x0", x0, float) if x0 else point
        if truth is None and not b:
            truth = G.start(stream(seed, "x0"))
        facts: dict[str, Any] = {"generator": repr(G), "measurements": bits, "seed": seed}
        data: Any = own if b else G(G.latents(truth, "x0"))
        A = given
        if not full.dithered and not b:
            data, A = full.simulate(data, A, bits, sensing.noise or 0, stream(seed, "data"))
        elif bits:
            data = sensing.bits(data, bits, seed=seed, device=device)
            facts |= {"dither": data.dither, "clipped": data.clipped, "clips": data.clips}
        else:
            refuse_with("b = G(x0); give --measurements", **vars(sensing))
        if over:
            print(f"Exploring {title}…", file=sys.stderr)
        lands[title] = pc.landscape(
            G,
            data,
            truth,
            matrix=A,
            model=full,
            radius=radius,
            tolerance=tolerance,
            **vars(search),
        )
        records.append({**facts, **lands[title].record()})

    if as_json:
        options.print_json(records if over else records[0])
    else:
        for title, land in lands.items():
            terminal.show_landscape(title, land)
    if out:
        paths = [lands[""].descend(sizes("--descend", x, float)) for x in descend or ()]
        figure = pc.plot(lands, view=views, extent=extent, path=paths, device=device)
        files.write_atomically(out, style.render(figure, kind))
        print(f"Wrote {out}", file=sys.stderr)
