"""rho, wdc, rec, phase-error and inspect."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import priorcheck as pc
from priorcheck.commands import options
from priorcheck.commands.options import (
    AsJson,
    Device,
    Key,
    Mask,
    Search,
    Stored,
    Table,
    argument,
    option,
    print_json,
    refuse_with,
)
from priorcheck.reports import terminal

RANDOM = "A random instance"

Rows = Annotated[int | None, option("Rows of a Gaussian matrix.", RANDOM, min=1)]


def _gaussian(rows: int, columns: int, seed: int) -> Any:
    from priorcheck.empirical.measurements.operators import gaussian_matrix
    from priorcheck.empirical.runtime import stream

    return gaussian_matrix(stream(seed, "matrix"), rows, columns)


@dataclass(kw_only=True)
class Instance:
    """A matrix and a prior, each from a file or at random."""

    file: Annotated[Path | None, argument("The matrix A.")] = None
    prior: Annotated[Path | None, option("A file with a decoder or generator.")] = None
    key: Key = None
    table: Table
    mask: Mask
    stored: Stored
    rows: Rows = None
    channels: Annotated[str | None, option("k1,k2,…: a decoder's channels.", RANDOM)] = None
    latent_rows: Annotated[int | None, option("Its d1.", RANDOM, min=1)] = None
    pixels: Annotated[int | None, option("Its d.", RANDOM, min=1)] = None
    generator: Annotated[str | None, option("k,d1,…: a generator's sizes.", RANDOM)] = None

    def load(self, seed: int) -> tuple[Any, Any, Any]:
        """A, the prior, and a point of it, which is None if its file has none."""
        from priorcheck.empirical.measurements.operators import check_dense
        from priorcheck.empirical.runtime import stream

        if not (file := self.file or self.mask.file) and not self.rows:
            raise ValueError("give a file with the matrix A, a mask, or --rows for a Gaussian one")
        refuse_with(file, rows=file and self.rows)
        if not file:
            refuse_with("a Gaussian matrix", **vars(self.table))
        matrix = self.mask.matrix(self.file, self.key, self.table)
        decoder = {name: vars(self)[name] for name in ("channels", "latent_rows", "pixels")}
        pixels = self.pixels or (None if matrix is None else matrix.shape[1])
        if self.prior:
            refuse_with("--prior", **decoder, generator=self.generator)
            prior, point = self.stored.load(self.prior)
        else:
            refuse_with("a random prior", **vars(self.stored))
            if self.generator:
                refuse_with("--generator", **decoder)
                prior = options.random_generator(options.sizes("--generator", self.generator), seed)
            elif self.channels and self.latent_rows and pixels:
                check_dense(pixels, self.latent_rows)
                channels = options.sizes("--channels", self.channels)
                prior = pc.Decoder.random(self.latent_rows, channels, pixels, seed)
            else:
                raise ValueError(
                    "give --prior FILE, or --generator, or --channels, --latent-rows and --pixels"
                )
            point = prior.unflatten(prior.start(stream(seed, "weights")))
        return _gaussian(self.rows, prior.output_dim, seed) if self.rows else matrix, prior, point


def report(subject: str, brackets: dict[str, Any], as_json: bool, **facts: Any) -> None:
    """The first bracket is the answer; any others explain it."""
    if not as_json:
        return terminal.show_brackets(subject, brackets)
    fields = "lower", "upper", "exact", "method", "margin", "witness"
    records = {name: {x: getattr(found, x) for x in fields} for name, found in brackets.items()}
    name = next(iter(records))
    print_json({"quantity": name, **records.pop(name), **records, **facts})


def rho(
    depths: Annotated[list[int], argument("Numbers of layers.")], as_json: AsJson = False
) -> None:
    """Print ρₙ, where −ρₙ·x0 is the spurious stationary point of an n-layer network."""
    rows = [
        (n, pc.theory.rho(n), pc.theory.one_minus_rho(n), pc.theory.angle_after(n)) for n in depths
    ]
    if as_json:
        names = "depth", "rho", "one_minus_rho", "angle"
        return print_json([dict(zip(names, row, strict=True)) for row in rows])
    cells = [map(format, row, ("", ".12f", ".8g", ".8g")) for row in rows]
    terminal.show(terminal.table(["n", "ρₙ", "1 − ρₙ", "arccos ρₙ"], cells))


def wdc(
    *,
    file: Annotated[Path | None, argument("The layer W, of shape (out, in).")] = None,
    key: Key = None,
    table: Table,
    after: Annotated[Path | None, option("The layers before W: measure on their range.")] = None,
    layers: options.Layers = None,
    hidden: options.Hidden = None,
    rows: Rows = None,
    columns: Annotated[int | None, option("Its columns.", RANDOM, min=1)] = None,
    search: Search,
    device: Device = "cpu",
    as_json: AsJson = False,
) -> None:
    """Bracket a layer's error in the weight distribution condition."""
    if file:
        refuse_with(file, rows=rows, columns=columns)
        matrix = pc.load_matrix(file, key, **vars(table))
    elif rows and columns:
        refuse_with("a Gaussian matrix", **vars(table))
        matrix = _gaussian(rows, columns, search.seed)
    else:
        raise ValueError("give a file with the layer, or --rows and --columns for a Gaussian one")
    if not after:
        refuse_with("one layer; give --after", layers=layers, hidden=hidden)
    before = pc.load_generator(after, layers, "relu", hidden) if after else None
    found = pc.wdc(matrix, after=before, device=device, **vars(search))
    if before:
        return report(
            f"A layer after {before}.", {"WDC error on the range": found}, as_json, seed=search.seed
        )
    (out, into), floor = matrix.shape, pc.theory.wdc_floor(*matrix.shape)
    subject = (
        f"A layer from {into} inputs to {out} outputs; none of that shape is under {floor:.3g}."
    )
    report(subject, {"WDC error": found}, as_json, shape=(out, into), floor=floor, seed=search.seed)


def rec(
    *,
    instance: Instance,
    over: Annotated[Literal["range", "differences"], option("Which signals.")] = "range",
    radius: Annotated[float | None, option("Largest norm of a generator's latents.")] = None,
    search: Search,
    device: Device = "cpu",
    as_json: AsJson = False,
) -> None:
    """Bracket a matrix's set-REC constant on a prior: the largest |‖Ax‖²/‖x‖² − 1|."""
    matrix, prior, _ = instance.load(search.seed)
    found = pc.rec(matrix, prior, over, radius=radius, device=device, **vars(search))
    subject = f"A is {matrix.shape[0]} × {matrix.shape[1]}, on the {over} of {prior}."
    brackets = {"alpha": found, "gamma": found.gamma, "beta": found.beta}
    report(subject, brackets, as_json, over=over, seed=search.seed)


def rec_slack(
    *,
    instance: Instance,
    gamma: Annotated[float, option("The factor γ.")] = 0.5,
    radius: Annotated[float, option("Largest norm of the latents.")] = 3,
    search: Search,
    as_json: AsJson = False,
) -> None:
    """Bracket the least δ with ‖A(x − x′)‖ ≥ γ‖x − x′‖ − δ on a generator's range."""
    matrix, prior, _ = instance.load(search.seed)
    found = pc.rec_slack(matrix, prior, gamma, radius, **vars(search))
    subject = f"A is {matrix.shape[0]} × {matrix.shape[1]}, at γ = {gamma:g} on {prior}."
    report(subject, {"delta": found}, as_json, gamma=gamma, radius=radius, seed=search.seed)


def phase_error(
    *,
    instance: Instance,
    radius: Annotated[float, option("Of the ball around x*, over ‖x*‖.")] = 0.1,
    adjoint: Annotated[bool, option("Measure ‖Aᵀu‖, or else ‖u‖.")] = True,
    search: Search,
    as_json: AsJson = False,
) -> None:
    """Bracket the phase error near an image x*, relative to the distance from it."""
    matrix, prior, point = instance.load(search.seed)
    if point is None:
        raise ValueError(
            f"{instance.prior} has no x*: store a decoder's W1, W2, … or a generator's x"
        )
    found = pc.phase_error(matrix, prior, point, radius, adjoint=adjoint, **vars(search))
    subject = (
        f"A is {matrix.shape[0]} × {matrix.shape[1]}, within {radius:g}·‖x*‖ of x* in {prior}."
    )
    name = "‖Aᵀu‖/‖x − x*‖" if adjoint else "‖u‖/‖x − x*‖"
    report(subject, {name: found}, as_json, radius=radius, adjoint=adjoint, seed=search.seed)


def inspect(
    *,
    file: Annotated[Path | None, argument("A network, or a sensing matrix.")] = None,
    stored: Stored,
    key: Key = None,
    table: Table,
    mask: Mask,
    prior: Annotated[Path | None, option("For a matrix: the prior to measure α on.")] = None,
    effort: options.Effort = "quick",
    seed: options.Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Tell which hypotheses a network or a matrix meets, and by what factor it misses the rest."""
    from priorcheck.empirical.readers.networks import holds_network

    if not file and not mask.file:
        raise ValueError("give a file with a network or a matrix, or a mask")
    matrix = prior or key is not None or table.given or mask != Mask()
    if file and not matrix and (any(vars(stored).values()) or holds_network(file)):
        subjects = [stored.load(file)[0]]
    else:
        subjects = [mask.matrix(file, key, table), stored.load(prior)[0] if prior else None]
    result = pc.inspect(*subjects, effort=effort, seed=seed)
    print_json(asdict(result)) if as_json else terminal.show_inspection(result)
