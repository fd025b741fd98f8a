"""The command line. Each command imports what it needs when it runs, so `--help` is instant."""

import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from priorcheck.commands import claims, constants, landscape, reproduce, solve, sweep
from priorcheck.commands.options import with_groups

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for command in (
    *(claims.audit, claims.check, claims.list_claims, claims.replay),
    *(constants.rho, constants.wdc, constants.rec, constants.phase_error, constants.inspect),
    *(solve.solve, reproduce.reproduce, sweep.sweep, landscape.landscape),
):
    app.command(command.__name__.removesuffix("_claims").replace("_", "-"))(with_groups(command))


@app.callback(invoke_without_command=True)
def _start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Check the theorems of inverse problems with ReLU-network priors."""
    if version:
        from importlib import metadata

        print(f"priorcheck {metadata.version('priorcheck')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def run(arguments: Sequence[str] | None = None) -> int:
    """The exit status. Bad input gives 2 and one line on stderr."""
    try:
        return int(app(arguments, prog_name="priorcheck", standalone_mode=False) or 0)
    except typer.Abort:
        return 130
    except (typer.TyperException, ValueError, OSError, MemoryError) as error:
        message = error.format_message() if isinstance(error, typer.TyperException) else str(error)
        print(f"priorcheck: {' '.join(message.split())}", file=sys.stderr)
        return 2


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):  # a locale's encoding may lack ρ, ≤ or the minus sign
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    sys.exit(run())
