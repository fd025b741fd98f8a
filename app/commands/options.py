"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

AsJson = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
Seed = Annotated[int, Option(min=0, help="Seed of everything random.")]
Effort = Annotated[Literal["quick", "normal", "thorough"], Option(help="How much to search.")]
Device = Annotated[Literal["cpu", "cuda"], Option(help="Where batched work runs.")]
Key = Annotated[str | None, Option(help="Which matrix, if the file holds several.")]
Out = Annotated[Path, Option(help="Folder for the results.")]
Jobs = Annotated[int | None, Option(min=1, help="Processes; by default one per core.")]
Scheduler = Annotated[str | None, Option(help="Address of a Dask scheduler to run on instead.")]
Layers = Annotated[str | None, Option(help="The file's layers to use, in order, or their group.")]
Output = Annotated[str | None, Option(help="Last activation: relu, linear, sigmoid or tanh.")]
Widths = Annotated[
    str | None, Option(help="k2,…: a stored decoder's widths, if it has no weights.")
]


def sizes(name: str, text: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise ValueError(f"{name} takes whole numbers between commas, got {text!r}") from None


def refuse_with(source: object, **options: Any) -> None:
    """Options that describe a random instance are an error beside a file, not silently dropped."""
    for name, value in options.items():
        if value is not None:
            raise ValueError(f"--{name.replace('_', '-')} does not go with {source}")


def print_json(value: Any) -> None:
    from priorcheck.empirical.runtime.files import to_json

    print(to_json(value), end="")
