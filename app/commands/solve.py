"""solve."""

from __future__ import annotations

import math
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from priorcheck.commands.options import (
    AsJson,
    Device,
    Effort,
    Key,
    Layers,
    Out,
    Output,
    Seed,
    Widths,
    print_json,
    refuse_with,
    sizes,
)

if TYPE_CHECKING:
    from priorcheck.empirical.solvers.outcome import Progress
    from priorcheck.theory.domains import Array

SIMULATED, MEASURED, PRIOR = "Simulating from an image", "Your own measurements", "The prior"
FOLDER = Path("priorcheck-solution")
RATE, BIT_RATE = 0.3, 10
GAUSSIAN_ENTRIES = 1 << 26  # past this the default is the fast transform


def _read_y(file: Path, key: str | None) -> Any:
    from priorcheck.empirical.readers import read_arrays

    arrays = read_arrays(file)
    key = key or (next(iter(arrays)) if len(arrays) == 1 else "y")
    if key not in arrays:
        raise ValueError(f"{file} has no array {key!r}; name one of {list(arrays)} with --y-key")
    return arrays[key]


def _rows(rate: float, pixels: int) -> int:
    from priorcheck.theory.domains import positive

    return max(int(positive("--rate", rate, 1000) * pixels), 1)


def _sensing(kind: str | None, rate: float, pixels: int, seed: int) -> tuple[Any, str]:
    from priorcheck.empirical.measurements.operators import gaussian_matrix, subsampled_dct
    from priorcheck.empirical.runtime.effort import stream

    rows = _rows(rate, pixels)
    if kind == "dct" or (kind is None and rows * pixels > GAUSSIAN_ENTRIES and rows <= pixels):
        return subsampled_dct(rows, pixels, seed), "subsampled DCT"
    return gaussian_matrix(stream(seed, "matrix"), rows, pixels), "Gaussian"


def _square(pixels: int) -> tuple[int, ...] | None:
    return (math.isqrt(pixels),) * 2 if math.isqrt(pixels) ** 2 == pixels else None


def _truth(file: Path, shape: tuple[int, ...] | None) -> Array:
    from priorcheck.empirical.priors.image_decoder import MAX_SIDE
    from priorcheck.empirical.readers.images import load_image, resized

    image = load_image(file)
    if shape and shape[2:] not in ((), image.shape[2:]):
        raise ValueError(f"{file} is grey, so --shape takes only a height and a width")
    if max((shape or image.shape)[:2]) > MAX_SIDE:
        raise ValueError(f"an image's sides may be at most {MAX_SIDE}; give a smaller --shape")
    image = resized(image, *shape[:2]) if shape else image
    if not image.any():
        raise ValueError(f"{file} is all black, so there is nothing to measure")
    return image


def _reporter() -> Progress:
    """Prints each new stage, and otherwise at most one line a second."""
    last = "", 0.0

    def report(stage: str, loss: float) -> None:
        nonlocal last
        if stage != last[0] or time.monotonic() > last[1] + 1:
            print(f"{stage}: residual {math.sqrt(loss):.3g} of ‖y‖", file=sys.stderr)
            last = stage, time.monotonic()

    return report


def solve(
    image: Annotated[
        Path | None, Argument(help="An image to measure and recover.", show_default=False)
    ] = None,
    model: Annotated[
        Literal["linear", "magnitude", "onebit"],
        Option(help="y = Ax, y = |Ax|, or dithered signs."),
    ] = "linear",
    method: Annotated[
        str | None,
        Option(
            help="net-pgd (the default), net-gd, printed, lasso, tv or sparta; for bits, exact or descent."
        ),
    ] = None,
    rate: Annotated[
        float | None,
        Option(help=f"n/d; by default {RATE}, and {BIT_RATE} for bits.", rich_help_panel=SIMULATED),
    ] = None,
    sensing: Annotated[
        Literal["gaussian", "dct"] | None,
        Option(
            help="By default Gaussian, or the DCT for a large image.", rich_help_panel=SIMULATED
        ),
    ] = None,
    matrix: Annotated[Path | None, Option(help="A file with A.", rich_help_panel=MEASURED)] = None,
    measurements: Annotated[
        Path | None, Option(help="A file with y, in place of an image.", rich_help_panel=MEASURED)
    ] = None,
    key: Key = None,
    y_key: Annotated[
        str | None, Option(help="Which array is y, if not 'y'.", rich_help_panel=MEASURED)
    ] = None,
    shape: Annotated[
        str | None,
        Option(help="height,width or height,width,3. An image is cropped and resized to it."),
    ] = None,
    channels: Annotated[
        str | None, Option(help="k1,k2,…: the image decoder's channels.", rich_help_panel=PRIOR)
    ] = None,
    prior_file: Annotated[
        Path | None,
        Option("--prior", help="A stored decoder or generator instead.", rich_help_panel=PRIOR),
    ] = None,
    layers: Layers = None,
    widths: Widths = None,
    output: Output = None,
    step: Annotated[float | None, Option(help="A fixed step size.")] = None,
    restarts: Annotated[int | None, Option(min=1, help="Exactly this many restarts.")] = None,
    dither: Annotated[
        float | None, Option(help="For bits: the half-width λ of the thresholds.")
    ] = None,
    effort: Effort = "normal",
    device: Device = "cpu",
    seed: Seed = 0,
    out: Out = FOLDER,
    as_json: AsJson = False,
) -> int:
    """Recover an image from simulated measurements, or from your own A and y.

    Exits 3 if the run stalled or diverged.
    """
    from importlib.metadata import version

    import numpy as np

    from priorcheck.empirical.measurements.onebit import onebit
    from priorcheck.empirical.priors import Decoder
    from priorcheck.empirical.readers import load_matrix, load_prior
    from priorcheck.empirical.runtime.devices import require_device
    from priorcheck.empirical.solvers import outcome, solving
    from priorcheck.empirical.solvers.problem import check_measurements
    from priorcheck.reports import pictures, terminal

    if (image is None) == (measurements is None) or not (image or matrix):
        raise ValueError("give an image, or else both --matrix and --measurements")
    method = solving.choose_method(model, method)
    require_device(device)
    if model != "onebit":
        refuse_with(f"--model {model}", dither=dither)
    elif not prior_file or bool(image) == bool(matrix):
        raise ValueError(
            "--model onebit takes a generator as --prior, and an image or else A and y"
        )
    grid = tuple(sizes("--shape", shape)) if shape else None
    if grid and (len(grid) < 2 or grid[2:] not in ((), (3,)) or min(grid) < 1):
        raise ValueError(f"--shape takes height,width or height,width,3, got {shape!r}")
    truth = _truth(image, grid) if image else None

    A: Any
    y: Any
    if matrix:
        refuse_with("--matrix", rate=rate, sensing=sensing)
        A, origin = load_matrix(matrix, key), matrix.name
    elif model == "onebit":
        refuse_with("simulated bits", key=key, sensing=sensing)
        assert truth is not None
        sensed = onebit(
            truth.ravel(),
            _rows(BIT_RATE if rate is None else rate, truth.size),
            dither=dither,
            keep=True,
            seed=seed,
        )
        A, origin, dither = sensed.matrix, "Gaussian", sensed.dither
    else:
        refuse_with("a simulated A", key=key)
        assert truth is not None
        A, origin = _sensing(sensing, RATE if rate is None else rate, truth.size, seed)
    rows, pixels = A.shape
    grid = (grid or _square(pixels)) if truth is None else truth.shape
    if (grid is None and not prior_file) or (grid and math.prod(grid) != pixels):
        found = f", but the image has shape {grid}" if grid else ""
        raise ValueError(f"A has {pixels:,} columns{found}; give a --shape with that many entries")

    prior: Any
    if prior_file:
        refuse_with("--prior", channels=channels)
        prior = load_prior(
            prior_file, sizes("--widths", widths) if widths else None, output, layers
        )[0]
    else:
        refuse_with("the image decoder", layers=layers, widths=widths, output=output)
        counts = sizes("--channels", channels) if channels else None
        prior = Decoder.for_image(grid or (), counts, seed=seed)
    if measurements:
        y = _read_y(measurements, y_key)
    else:
        refuse_with("an image", y_key=y_key)
        assert truth is not None
        y = sensed.bits if model == "onebit" else A @ truth.ravel()
        y = np.abs(y) if model == "magnitude" else y
    check_measurements(A.shape, y, model, prior.output_dim)
    pictures.prepare(out)

    print(f"{method or model}: {rows:,} × {pixels:,} A ({origin}), {prior}", file=sys.stderr)
    start = time.perf_counter()
    options: dict[str, Any] = {"step": step, "restarts": restarts, "effort": effort, "seed": seed}
    options |= {"device": device, **({"dither": dither} if model == "onebit" else {})}
    solution = solving.solve(A, y, prior, model, method=method, progress=_reporter(), **options)
    signal = solution.signal.reshape(grid or -1)
    record = {
        "priorcheck": version("priorcheck"),
        "model": model,
        "method": solution.method,
        "status": solution.status,
        "message": solution.message,
        "matrix": origin,
        "rows": rows,
        "shape": signal.shape,
        "prior": repr(prior),
        **options,
        "nmse": None if truth is None else outcome.nmse(signal, truth, model),
        "statistics": dict(solution.statistics),
        "seconds": round(time.perf_counter() - start, 2),
    }
    if truth is None:
        panels = [("reconstruction", signal)]
        if model != "magnitude":
            back = (
                A.T @ (np.ravel(y) if model == "linear" else np.where(np.ravel(y) > 0, 1, -1))
            ).reshape(signal.shape)
            panels.insert(0, ("Aᵀy, rescaled", (back - back.min()) / (np.ptp(back) or 1)))
        else:
            misses = np.abs(A @ solution.signal) - np.ravel(y)
            panels.append(("|Ax| − y, by rising y", misses[np.argsort(np.ravel(y))]))
    else:
        signal = outcome.aligned(signal, truth, model)
        title = f"{solution.method}, nMSE {record['nmse']:.3g}"
        panels = [("original", truth), (title, signal), ("error", np.abs(signal - truth))]
    pictures.write(out, record, solution, signal, panels)

    if as_json:
        print_json({"format": pictures.FORMAT, **record})
    else:
        score = "" if truth is None else f"nMSE {record['nmse']:.3g}. "
        terminal.show(f"{solution.status}: {solution.message}", f"{score}Results: {out}")
    return 3 if solution.status in ("stalled", "diverged") else 0
