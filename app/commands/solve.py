"""solve."""

import math
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import priorcheck as pc
from priorcheck.commands import options
from priorcheck.commands.options import TEXT, Search, Stored, argument, option, refuse_with, sizes

SIMULATED, MEASURED, PRIOR = "Simulating from an image", "Your own measurements", "The prior"
METHODS = "latent (the default for a trained generator), net-pgd (for the rest), net-gd, printed, lasso, tv or sparta; for bits, exact or descent; or your own as FILE.py:NAME."


@dataclass(kw_only=True)
class Data:
    """Where A and y come from."""

    image: Annotated[Path | None, argument("An image to measure and recover.")] = None
    shape: Annotated[str | None, option("height,width[,3]. An image is cropped and resized.")] = (
        None
    )
    rate: Annotated[
        float | None, option("n/d; by default 0.3, 10 for bits, 4 for diffraction.", SIMULATED)
    ] = None
    sensing: Annotated[
        Literal["gaussian", "dct", "diffraction"] | None,
        option("By default Gaussian, or the DCT for a large image.", SIMULATED),
    ] = None
    matrix: Annotated[Path | None, option("A file with A.", MEASURED)] = None
    measurements: Annotated[Path | None, option("A file with y, for no image.", MEASURED)] = None
    key: options.Key = None
    y_key: Annotated[str | None, option("Which array is y, if not 'y'.", MEASURED)] = None
    table: options.Table
    mask: options.Mask
    y_header: Annotated[bool | None, option("As --header, for y.", TEXT)] = None
    y_index: Annotated[bool | None, option("As --index, for y.", TEXT)] = None
    y_decimal: Annotated[options.Decimal, option("As --decimal, for y.", TEXT)] = None

    def load(self, model: Any, dither: float | None, seed: int, frame: Any) -> tuple[Any, Any, Any]:
        """The measurements, the true image if there is one, and the image's shape if it is known.

        What is measured is the image as the prior's `frame` has it.
        """
        from priorcheck.empirical.measurements.operators import MASK_HINT
        from priorcheck.empirical.measurements.simulation import Measurements, simulate
        from priorcheck.empirical.readers.arrays import load_named
        from priorcheck.empirical.readers.images import load_truth
        from priorcheck.empirical.readers.labels import Layout

        source = self.matrix or self.mask.file
        if (self.image is None) == (self.measurements is None) or not (self.image or source):
            raise ValueError("give an image, or else both --matrix and --measurements")
        grid = tuple(sizes("--shape", self.shape)) if self.shape else None
        if grid and (len(grid) < 2 or grid[2:] not in ((), (3,)) or min(grid) < 1):
            raise ValueError(f"--shape takes height,width or height,width,3, got {self.shape!r}")
        if frame.grid and grid not in (None, frame.grid, frame.grid[:2]):
            raise ValueError(f"the prior makes images of shape {frame.grid}, but --shape is {grid}")
        truth = load_truth(self.image, frame.grid[:2] or grid) if self.image else None
        truth, grid = None if truth is None else frame.coloured(truth), frame.grid or grid
        signal = None if truth is None else frame.signal(truth)
        if self.image:
            refuse_with("an image", **{k: v for k, v in vars(self).items() if k.startswith("y_")})
        grid = grid if truth is None else truth.shape
        A = self.mask.matrix(self.matrix, self.key, self.table, math.prod(grid or ()))
        if not source:
            refuse_with("a simulated A", key=self.key, **vars(self.table))
            assert truth is not None
            return (
                simulate(signal, model, self.rate, self.sensing, dither, seed),
                truth,
                truth.shape,
            )
        refuse_with("--matrix" if self.matrix else "a mask", rate=self.rate, sensing=self.sensing)
        if self.mask.file and frame.colours_first:
            raise ValueError("a mask has its colours last, but the prior has them first")
        if self.mask.file and (grid := grid or A.grid) != A.grid:
            raise ValueError(f"the mask has shape {A.grid} but the image {grid}; give that --shape")
        side = math.isqrt(pixels := A.shape[1])
        grid = grid or ((side, side) * (side**2 == pixels))
        if grid and math.prod(grid) != pixels:
            raise ValueError(
                f"A has {pixels:,} columns, but the image has shape {grid}; give a --shape with that many entries"
                + f", or {MASK_HINT}" * (A.shape == grid[:2])
            )
        file, layout = self.measurements, Layout(self.y_header, self.y_index, self.y_decimal, "y-")
        y = load_named(file, self.y_key, "y", "--y-key", layout) if file else None
        if self.mask.file and y is not None and y.shape == A.grid:  # with the gaps filled in
            y = y[A.mask]
        origin = source.name + f": {A}" * bool(self.mask.file)
        return Measurements.of(A, y, signal, model, origin, dither), truth, grid


def solve(
    *,
    data: Data,
    model: Annotated[
        str,
        option(
            "linear (y = Ax), magnitude (|Ax|), onebit (dithered signs), or your own as FILE.py:NAME."
        ),
    ] = "linear",
    method: Annotated[str | None, option(METHODS)] = None,
    channels: Annotated[str | None, option("k1,k2,…: the image decoder's channels.", PRIOR)] = None,
    prior: Annotated[Path | None, option("A stored decoder or generator instead.", PRIOR)] = None,
    stored: Stored,
    step: Annotated[float | None, option("A fixed step size.")] = None,
    restarts: Annotated[int | None, option("Exactly this many restarts.", min=1)] = None,
    radius: Annotated[
        float | None, option("Keep a generator's latent in this ball.", PRIOR)
    ] = None,
    penalty: Annotated[
        float | None, option("The weight on its latent's norm; 0 for none.", PRIOR)
    ] = None,
    dither: Annotated[float | None, option("For bits: the half-width λ of the thresholds.")] = None,
    search: Search,
    device: options.Device = "cpu",
    out: options.Out = Path("priorcheck-solution"),
    as_json: options.AsJson = False,
) -> int:
    """Recover an image from simulated measurements, or from your own A and y.

    Exits 3 if the run stalled or diverged.
    """
    from priorcheck.empirical.measurements.models import full_model, load_model
    from priorcheck.empirical.measurements.operators import check_columns
    from priorcheck.empirical.runtime.devices import require_device
    from priorcheck.empirical.runtime.scripts import defined_in
    from priorcheck.empirical.solvers.frames import Frame
    from priorcheck.empirical.solvers.iterates import name_of
    from priorcheck.empirical.solvers.solving import method_for
    from priorcheck.reports import pictures, terminal

    full = full_model(load_model(model))
    solver = defined_in(method) if method and ":" in method else method
    if not callable(solver):
        full.method(method)
    require_device(device)
    if not full.dithered:
        refuse_with(f"--model {model}", dither=dither)
    elif not prior or bool(data.image) == bool(data.matrix) or data.mask.file:
        raise ValueError(
            "--model onebit takes a generator as --prior, and an image or else A and y"
        )
    if prior:
        refuse_with("--prior", channels=channels)
        network = stored.load(prior)[0]
    frame = Frame.of(network) if prior else Frame()
    given, truth, grid = data.load(full, dither, search.seed, frame)
    rows, pixels = given.A.shape
    if not prior:
        if not grid:
            raise ValueError(f"A has {pixels:,} columns; give a --shape with that many entries")
        refuse_with("the image decoder", **vars(stored), radius=radius, penalty=penalty)
        counts = sizes("--channels", channels) if channels else None
        network = pc.Decoder.for_image(grid, counts, seed=search.seed)
    check_columns(given.A.shape, network.output_dim)
    full.data(given.y, rows)
    pictures.prepare(out)

    settings: dict[str, Any] = {
        "step": step,
        "restarts": restarts,
        "radius": radius,
        "penalty": penalty,
        **vars(search),
        "device": device,
    }
    settings |= {} if given.dither is None else {"dither": given.dither}
    solver = method_for(full, solver, network, settings)
    name = name_of(solver) if callable(solver) else solver or full.name
    print(f"{name}: {rows:,} × {pixels:,} A ({given.origin}), {network}", file=sys.stderr)
    start = time.perf_counter()
    found = pc.solve(given.A, given.y, network, full, method=solver, **settings)
    settings |= {"prior": repr(network), "seconds": round(time.perf_counter() - start, 2)}
    found = replace(found, frame=replace(frame, grid=grid))
    record = pictures.write(out, found, given, truth, settings)
    if as_json:
        options.print_json(record)
    else:
        score = "" if truth is None else f"nMSE {record['nmse']:.3g}. "
        terminal.show(f"{found.status}: {found.message}", f"{score}Results: {out}")
    return 3 if found.status in ("stalled", "diverged") else 0
