"""rho, wdc, rec and phase-error."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from priorcheck.commands.options import (
    AsJson,
    Device,
    Effort,
    Key,
    Layers,
    Output,
    Seed,
    Widths,
    print_json,
    refuse_with,
    sizes,
)

if TYPE_CHECKING:
    from priorcheck.empirical.constants.bracket import Bracket
    from priorcheck.empirical.priors import Prior
    from priorcheck.theory.domains import Array

RANDOM = "A random instance"
MAX_RANDOM_ENTRIES = 1 << 28

MatrixFile = Annotated[Path | None, Argument(help="The matrix A.", show_default=False)]
PriorFile = Annotated[Path | None, Option("--prior", help="A file with a decoder or generator.")]
Rows = Annotated[
    int | None, Option(min=1, help="Rows of a Gaussian matrix.", rich_help_panel=RANDOM)
]
Channels = Annotated[
    str | None, Option(help="k1,k2,…: a decoder's channels.", rich_help_panel=RANDOM)
]
LatentRows = Annotated[int | None, Option(min=1, help="Its d1.", rich_help_panel=RANDOM)]
Pixels = Annotated[int | None, Option(min=1, help="Its d.", rich_help_panel=RANDOM)]
Sizes = Annotated[str | None, Option(help="k,d1,…: a generator's sizes.", rich_help_panel=RANDOM)]


def _affordable(*shapes: tuple[int, int]) -> None:
    for rows, columns in shapes:
        if rows * columns > MAX_RANDOM_ENTRIES:
            raise ValueError(f"a {rows:,} × {columns:,} matrix is past the limit of 2²⁸ entries")


def _gaussian(rows: int, columns: int, seed: int) -> Array:
    from priorcheck.empirical.measurements.operators import gaussian_matrix
    from priorcheck.empirical.runtime.effort import stream

    _affordable((rows, columns))
    return gaussian_matrix(stream(seed, "matrix"), rows, columns)


def _instance(
    file: Path | None,
    key: str | None,
    prior_file: Path | None,
    widths: str | None,
    output: str | None,
    layers: str | None,
    rows: int | None,
    channels: str | None,
    latent_rows: int | None,
    pixels: int | None,
    generator: str | None,
    seed: int,
) -> tuple[Array, Prior, Any]:
    """A, the prior, and a point of it (None if its file has none), each from a file or at random."""
    from itertools import pairwise

    from priorcheck.empirical.priors import Decoder, Generator
    from priorcheck.empirical.readers import load_matrix, load_prior
    from priorcheck.empirical.runtime.effort import stream

    matrix = None
    if file:
        refuse_with(file, rows=rows)
        matrix = load_matrix(file, key)
    elif rows is None:
        raise ValueError("give a file with the matrix A, or --rows for a Gaussian one")

    prior: Prior
    if prior_file:
        refuse_with(
            "--prior",
            channels=channels,
            latent_rows=latent_rows,
            pixels=pixels,
            generator=generator,
        )
        prior, point = load_prior(
            prior_file, sizes("--widths", widths) if widths else None, output, layers
        )
    else:
        refuse_with("a random prior", widths=widths, output=output, layers=layers)
        pixels = pixels or (None if matrix is None or generator else matrix.shape[1])
        if generator:
            refuse_with("--generator", channels=channels, latent_rows=latent_rows, pixels=pixels)
            _affordable(*pairwise(sizes("--generator", generator)))
            prior = Generator.gaussian(sizes("--generator", generator), seed)
        elif channels and latent_rows and pixels:
            _affordable((pixels, latent_rows))
            prior = Decoder.random(latent_rows, sizes("--channels", channels), pixels, seed)
        else:
            raise ValueError(
                "give --prior FILE, or --generator, or --channels, --latent-rows and --pixels"
            )
        point = prior.unflatten(prior.start(stream(seed, "weights")))
    return _gaussian(rows or 0, prior.output_dim, seed) if matrix is None else matrix, prior, point


def _record(bracket: Bracket) -> dict[str, Any]:
    return {
        name: getattr(bracket, name)
        for name in ("lower", "upper", "exact", "method", "margin", "witness")
    }


def _report(subject: str, brackets: dict[str, Bracket], as_json: bool, **facts: Any) -> None:
    """The first bracket is the answer; any others explain it."""
    from priorcheck.empirical.runtime.digits import down, up
    from priorcheck.reports import terminal

    (name, first), *others = brackets.items()
    if as_json:
        print_json(
            {"quantity": name, **_record(first), **{n: _record(b) for n, b in others}, **facts}
        )
        return
    rows = []
    for label, bracket in brackets.items():
        ends = "certified bound, witness" if bracket.infimum else "witness, certified bound"
        digits = 9 if bracket.exact else 5
        rows.append(
            (
                label,
                down(bracket.lower, digits),
                up(bracket.upper, digits),
                "exact" if bracket.exact else ends,
            )
        )
    method = f"Upper bound: {first.method}, plus {first.margin:.1g} for rounding."
    terminal.show(subject, terminal.table(["", "at least", "at most", "which is"], rows), method)


def rho(
    depths: Annotated[list[int], Argument(help="Numbers of layers.")], as_json: AsJson = False
) -> None:
    """Print ρₙ, where −ρₙ·x0 is the spurious stationary point of an n-layer network."""
    from priorcheck import theory
    from priorcheck.reports import terminal

    records = [
        {
            "depth": n,
            "rho": theory.rho(n),
            "one_minus_rho": theory.one_minus_rho(n),
            "angle": theory.angle_after(n),
        }
        for n in depths
    ]
    if as_json:
        print_json(records)
    else:
        rows = [
            (str(r["depth"]), f"{r['rho']:.12f}", f"{r['one_minus_rho']:.8g}", f"{r['angle']:.8g}")
            for r in records
        ]
        terminal.show(terminal.table(["n", "ρₙ", "1 − ρₙ", "arccos ρₙ"], rows))


def wdc(
    file: Annotated[Path | None, Argument(help="The layer W, of shape (out, in).")] = None,
    key: Key = None,
    after: Annotated[
        Path | None, Option(help="The layers before W: measure on their range.")
    ] = None,
    layers: Layers = None,
    rows: Rows = None,
    columns: Annotated[
        int | None, Option(min=1, help="Its columns.", rich_help_panel=RANDOM)
    ] = None,
    effort: Effort = "normal",
    seed: Seed = 0,
    device: Device = "cpu",
    as_json: AsJson = False,
) -> None:
    """Bracket a layer's error in the weight distribution condition."""
    import priorcheck as pc

    if file:
        refuse_with(file, rows=rows, columns=columns)
        matrix = pc.load_matrix(file, key)
    elif rows and columns:
        matrix = _gaussian(rows, columns, seed)
    else:
        raise ValueError("give a file with the layer, or --rows and --columns for a Gaussian one")
    out, into = matrix.shape
    floor = pc.theory.wdc_floor(out, into)
    subject = (
        f"A layer from {into} inputs to {out} outputs; none of that shape is under {floor:.3g}."
    )
    if after:
        before = pc.load_generator(after, layers, "relu")
        found = pc.wdc(matrix, after=before, effort=effort, seed=seed, device=device)
        _report(f"A layer after {before}.", {"WDC error on the range": found}, as_json, seed=seed)
        return
    refuse_with("one layer; give --after", layers=layers)
    bracket = pc.wdc(matrix, effort=effort, seed=seed, device=device)
    _report(subject, {"WDC error": bracket}, as_json, shape=matrix.shape, floor=floor, seed=seed)


def rec(
    file: MatrixFile = None,
    prior_file: PriorFile = None,
    over: Annotated[Literal["range", "differences"], Option(help="Which signals.")] = "range",
    radius: Annotated[float | None, Option(help="Largest norm of a generator's latents.")] = None,
    key: Key = None,
    widths: Widths = None,
    output: Output = None,
    layers: Layers = None,
    rows: Rows = None,
    channels: Channels = None,
    latent_rows: LatentRows = None,
    pixels: Pixels = None,
    generator: Sizes = None,
    effort: Effort = "normal",
    seed: Seed = 0,
    device: Device = "cpu",
    as_json: AsJson = False,
) -> None:
    """Bracket a matrix's set-REC constant on a prior: the largest |‖Ax‖²/‖x‖² − 1|."""
    import priorcheck as pc

    matrix, prior, _ = _instance(
        file,
        key,
        prior_file,
        widths,
        output,
        layers,
        rows,
        channels,
        latent_rows,
        pixels,
        generator,
        seed,
    )
    found = pc.rec(matrix, prior, over, radius=radius, effort=effort, seed=seed, device=device)
    subject = f"A is {matrix.shape[0]} × {matrix.shape[1]}, on the {over} of {prior}."
    _report(
        subject,
        {"alpha": found, "gamma": found.gamma, "beta": found.beta},
        as_json,
        over=over,
        seed=seed,
    )


def phase_error(
    file: MatrixFile = None,
    prior_file: PriorFile = None,
    radius: Annotated[float, Option(help="Of the ball around x*, over ‖x*‖.")] = 0.1,
    adjoint: Annotated[bool, Option(help="Measure ‖Aᵀu‖, or else ‖u‖.")] = True,
    key: Key = None,
    widths: Widths = None,
    output: Output = None,
    layers: Layers = None,
    rows: Rows = None,
    channels: Channels = None,
    latent_rows: LatentRows = None,
    pixels: Pixels = None,
    generator: Sizes = None,
    effort: Effort = "normal",
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Bracket the phase error near an image x*, relative to the distance from it."""
    import priorcheck as pc

    matrix, prior, point = _instance(
        file,
        key,
        prior_file,
        widths,
        output,
        layers,
        rows,
        channels,
        latent_rows,
        pixels,
        generator,
        seed,
    )
    if point is None:
        raise ValueError(f"{prior_file} has no x*: store a decoder's W1, W2, … or a generator's x")
    found = pc.phase_error(matrix, prior, point, radius, adjoint=adjoint, effort=effort, seed=seed)
    subject = (
        f"A is {matrix.shape[0]} × {matrix.shape[1]}, within {radius:g}·‖x*‖ of x* in {prior}."
    )
    name = "‖Aᵀu‖/‖x − x*‖" if adjoint else "‖u‖/‖x − x*‖"
    _report(subject, {name: found}, as_json, radius=radius, adjoint=adjoint, seed=seed)
