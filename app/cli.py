"""The command line. Each command imports what it needs when it runs, so `--help` is instant."""

import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from priorcheck.commands import claims, constants, inspect, landscape, reproduce, solve, sweep

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.command()(claims.audit)
app.command()(claims.check)
app.command("list")(claims.list_claims)
app.command()(claims.replay)
app.command()(constants.rho)
app.command()(constants.wdc)
app.command()(constants.rec)
app.command()(constants.phase_error)
app.command()(inspect.inspect)
app.command()(solve.solve)
app.command()(reproduce.reproduce)
app.command()(sweep.sweep)
app.command()(landscape.landscape)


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
    sys.exit(run())
