"""Options that several commands share, alone and in groups."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import priorcheck as pc

AsJson = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
Seed = Annotated[int, Option(min=0, help="Seed of everything random.")]
Effort = Annotated[Literal["quick", "normal", "thorough"], Option(help="How much to search.")]
Device = Annotated[Literal["cpu", "cuda"], Option(help="Where batched work runs.")]
Key = Annotated[str | None, Option(help="Which matrix, if the file holds several.")]
Out = Annotated[Path, Option(help="Folder for the results.")]
Hidden = Annotated[
    str | None, Option(help="Hidden activation, such as relu, leaky_relu:0.2 or FILE.py:NAME.")
]
Layers = Annotated[str | None, Option(help="The file's layers to use, in order, or their group.")]


def option(text: str, panel: str | None = None, *names: str, **settings: Any) -> Any:
    return Option(*names, help=text, rich_help_panel=panel, **settings)


def argument(text: str) -> Any:
    return Argument(help=text, show_default=False)


@dataclass
class Search:
    effort: Effort = "normal"
    seed: Seed = 0


TEXT = "Text that can be read two ways"
Decimal = Literal[".", ","] | None


@dataclass
class Table:
    header: Annotated[bool | None, option("Whether the first row is labels.", TEXT)] = None
    index: Annotated[bool | None, option("Whether the first column is labels.", TEXT)] = None
    decimal: Annotated[Decimal, option("The decimal mark.", TEXT)] = None

    @property
    def given(self) -> bool:
        return self != Table()


MASK = "A mask in place of a matrix"


@dataclass
class Mask:
    fourier_mask: Annotated[
        Path | None, option("An array or image of the frequencies kept, as in MRI.", MASK)
    ] = None
    pixel_mask: Annotated[Path | None, option("An array or image of the pixels kept.", MASK)] = None
    centred: Annotated[
        bool | None, option("Whether the zero frequency is in the middle, or first.", MASK)
    ] = None

    @property
    def file(self) -> Path | None:
        return self.fourier_mask or self.pixel_mask

    def matrix(self, file: Path | None, key: str | None, table: Table, pixels: int = 0) -> Any:
        """A, from the mask or else the matrix `file`; None with neither.

        A mask with a third as many entries as the signal has `pixels` is used for each colour.
        """
        from priorcheck.empirical.readers.labels import Layout
        from priorcheck.empirical.readers.masks import load_mask

        if self.centred is not None and not self.fourier_mask:
            raise ValueError("--centred and --no-centred go only with --fourier-mask")
        if sum(map(bool, (file, self.fourier_mask, self.pixel_mask))) > 1:
            raise ValueError("give only one of a matrix, --fourier-mask and --pixel-mask")
        if not self.file:
            return pc.load_matrix(file, key, **vars(table)) if file else None
        mask = load_mask(self.file, key, Layout(**vars(table)))
        if mask.ndim == 2 and pixels == 3 * mask.size:
            mask = mask[..., None].repeat(3, axis=2)
        if self.pixel_mask:
            return pc.pixel_mask(mask)
        return pc.fourier_mask(mask, centred=self.centred)


@dataclass
class Workers:
    jobs: Annotated[int | None, option("Processes; by default one per core.", min=1)] = None
    scheduler: Annotated[str | None, option("Address of a Dask scheduler to run on instead.")] = (
        None
    )


def activations(text: str | None) -> str | None:
    """With each FILE.py:NAME run, and replaced by the name of that activation."""
    from priorcheck.empirical.runtime.scripts import defined_in
    from priorcheck.kernels.activations import activation

    parts = (text or "").split(",")
    return text and ",".join(str(activation(defined_in(x))) if ".py:" in x else x for x in parts)


@dataclass
class Stored:
    """How to read a network from a file."""

    layers: Layers = None
    output: Annotated[
        str | None, option("Last activation, such as relu, linear, sigmoid or FILE.py:NAME.")
    ] = None
    hidden: Hidden = None
    widths: Annotated[
        str | None, option("k2,…: a stored decoder's widths, if it has no weights.")
    ] = None

    def load(self, path: Path) -> tuple[Any, Any]:
        """The prior, and its point if the file has one."""
        from priorcheck.empirical.readers import load_prior

        widths = sizes("--widths", self.widths) if self.widths else None
        return load_prior(
            path, widths, activations(self.output), self.layers, activations(self.hidden)
        )


def with_groups(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command, with an option for each field of each dataclass among its parameters."""

    def parameters(owner: Any) -> list[inspect.Parameter]:
        return list(inspect.signature(owner, eval_str=True).parameters.values())

    def flat(owner: Any) -> list[inspect.Parameter]:
        groups = (
            flat(p.annotation) if is_dataclass(p.annotation) else [p] for p in parameters(owner)
        )
        return [p.replace(kind=p.KEYWORD_ONLY) for group in groups for p in group]

    def call(owner: Any, values: dict[str, Any]) -> Any:
        def value(p: inspect.Parameter) -> Any:
            return call(p.annotation, values) if is_dataclass(p.annotation) else values[p.name]

        return owner(**{p.name: value(p) for p in parameters(owner)})

    run: Any = functools.wraps(command)(lambda **values: call(command, values))
    run.__signature__ = inspect.Signature(flat(command))
    run.__annotations__ = {p.name: p.annotation for p in flat(command)}
    return run


def sizes(name: str, text: str, kind: Callable[[str], Any] = int) -> list[Any]:
    try:
        return [kind(part) for part in text.split(",")]
    except ValueError:
        wanted = "whole numbers" if kind is int else "numbers"
        raise ValueError(f"{name} takes {wanted} between commas, got {text!r}") from None


def random_generator(shape: list[int], seed: int) -> Any:
    if len(shape) < 2 or min(shape) < 1:
        raise ValueError(f"--generator takes k and at least one width, all positive, got {shape}")
    if sum(into * out for into, out in pairwise(shape)) > 1 << 26:
        raise ValueError("a random network may have 2²⁶ weights at most")
    return pc.Generator.gaussian(shape, seed)


def refuse_with(source: object, **options: Any) -> None:
    """Options that describe a random instance are an error beside a file, not silently dropped."""
    for name, value in options.items():
        if value is not None:
            raise ValueError(f"--{name.replace('_', '-')} does not go with {source}")


def print_json(value: Any) -> None:
    from priorcheck.empirical.runtime.files import to_json

    print(to_json(value), end="")
