"""The command line. Each command imports what it needs when it runs, so `--help` is instant."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, NoReturn

import typer

from priorcheck.commands import (
    claims,
    compare,
    constants,
    generators,
    landscape,
    reproduce,
    solve,
    sweep,
)
from priorcheck.commands.options import with_groups
from priorcheck.kernels import interrupts


def _say(message: str, error: BaseException) -> None:
    words = " ".join([message, *getattr(error, "__notes__", [])]).split()
    print("priorcheck:", *words, file=sys.stderr)


@contextmanager
def _stoppable() -> Iterator[None]:
    """Typer would drop the notes that say what was running."""
    try:
        yield
    except KeyboardInterrupt as stop:
        _say("stopped.", stop)
        raise


app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for command in (
    *(claims.audit, claims.check, claims.list_claims, claims.replay),
    *(constants.rho, constants.wdc, constants.rec, constants.rec_slack),
    *(constants.phase_error, constants.inspect),
    *(generators.lipschitz, generators.rric, generators.measurements_needed),
    *(solve.solve, reproduce.reproduce, sweep.sweep, compare.compare, landscape.landscape),
):
    app.command(command.__name__.removesuffix("_claims").replace("_", "-"))(
        _stoppable()(with_groups(command))
    )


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
    """The exit status. Bad input gives 2 and one line on stderr, and Ctrl-C gives 130."""
    try:
        return int(app(arguments, prog_name="priorcheck", standalone_mode=False) or 0)
    except (typer.Abort, KeyboardInterrupt):
        return 130
    except (typer.TyperException, ValueError, OSError, MemoryError) as error:
        _say(
            error.format_message() if isinstance(error, typer.TyperException) else str(error), error
        )
        return 2


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):  # a locale's encoding may lack ρ, ≤ or the minus sign
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    results = sys.stdout
    if "--json" in sys.argv:  # subprocesses and C libraries write to descriptor 1, even at exit
        sys.stdout = results = os.fdopen(os.dup(1), "w", encoding="utf-8")
        os.dup2(2, 1)
    interrupts.stop_promptly()
    os.environ.setdefault("PRIORCHECK_PROGRESS", "1")  # a command's log shows progress too
    try:
        status = run()
    finally:
        results.flush()
        sys.stdout = sys.stderr
        if interrupts.asked():  # whatever became of the KeyboardInterrupt
            sys.exit(interrupts.STATUS)
    sys.exit(status)
