"""A sweep's folder: what experiment it holds, and a journal with a line per finished trial."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from priorcheck.empirical.runtime.files import (
    plain,
    to_csv,
    to_json,
    write_atomically,
    write_together,
)
from priorcheck.empirical.runtime.ownership import content_hash, not_ours
from priorcheck.empirical.sweeps.fingerprints import Fingerprint
from priorcheck.empirical.sweeps.grids import Value, ordering
from priorcheck.empirical.sweeps.header import allow, forget_unused, read, renewed
from priorcheck.empirical.sweeps.inputs import Inputs
from priorcheck.empirical.sweeps.ledger import Ledger, Survey

LOCK, SEAL = ".lock", ".results.sha256"

Key = tuple[tuple[Value, ...], int]  # the parameters' values and the trial's number


class Outcome(NamedTuple):
    point: tuple[Value, ...]
    trial: int
    seed: int
    values: dict[str, float]
    error: str = ""


class Source(NamedTuple):
    """What the trials depend on: the user's `codes`, their `states` after a run, and data files."""

    codes: Mapping[str, Fingerprint]
    states: Callable[[], Mapping[str, str]]
    survey: Survey


class Opened(NamedTuple):
    outcomes: dict[Key, Outcome]
    add: Callable[[Outcome, Inputs], None]
    shared_instances: bool


def _read(path: Path) -> dict[Key, Outcome]:
    outcomes, whole = {}, 0
    if not path.exists():
        return {}
    with path.open("r+b") as file:
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n"):  # cut short by a kill; the trial will run again
                file.truncate(whole)
                break
            try:
                point, trial, seed, values, error = json.loads(line)
                outcome = Outcome(
                    tuple(point),
                    trial,
                    seed,
                    {k: v if isinstance(v, bool) else float(v) for k, v in values.items()},
                    error,
                )
            except (ValueError, TypeError, AttributeError):
                raise ValueError(
                    f"line {number} of {path} is damaged; delete it to run its trial again"
                ) from None
            outcomes[outcome.point, trial] = outcome
            whole += len(line)
    return outcomes


def failure_column(taken: Sequence[str]) -> str:
    """The name of the column of exceptions: `error`, unless a value or a parameter is called that."""
    return next(
        name
        for name in chain(["error"], ("exception" + "_" * n for n in count()))
        if name not in taken
    )


def value_names(outcomes: Sequence[Outcome]) -> list[str]:
    return list(dict.fromkeys(name for outcome in outcomes for name in outcome.values))


def _results(names: list[str], outcomes: dict[Key, Outcome]) -> str:
    ordered = sorted(
        outcomes.values(), key=lambda outcome: ([*map(ordering, outcome.point)], outcome.trial)
    )
    values = value_names(ordered)
    rows = (
        [
            *o.point,
            o.trial,
            *(float(o.values[name]) if name in o.values else "" for name in values),
            o.seed,
            o.error,
        ]
        for o in ordered
    )
    return to_csv([*names, "trial", *values, "seed", failure_column(names + values)], rows)


@contextmanager
def opened(
    folder: Path | None, header: dict[str, Any], source: Source, same_code: str | None
) -> Iterator[Opened]:
    """The stored outcomes, and a function that adds one. However it ends, results.csv has them all."""
    outcomes: dict[Key, Outcome] = {}
    if folder is None:
        yield Opened(outcomes, lambda new, _: outcomes.update({(new.point, new.trial): new}), True)
        return
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "sweep.json").exists() and any(
        path.name[0] != "." for path in folder.iterdir()
    ):
        raise ValueError(f"{folder} holds files that are not a sweep's; choose an empty folder")
    try:
        lock = FileLock(folder / LOCK).acquire(timeout=0)
    except Timeout:
        raise ValueError(f"another sweep is running in {folder}") from None
    with lock:
        table, seal = folder / "results.csv", folder / SEAL
        if (
            seal.exists()
            and table.exists()
            and seal.read_text() != content_hash(table.read_bytes())
        ):
            raise not_ours(table)
        outcomes = _read(folder / "trials.jsonl")
        stored = read(path := folder / "sweep.json", header)
        forget_unused(stored, {o.point for o in outcomes.values() if not o.error})
        ledger = Ledger(folder / "inputs.jsonl", source.survey)
        stored, refusal = renewed(stored, source.codes, ledger.stale, same_code)
        if refusal:
            raise ValueError(f"{folder} {refusal}")
        write_atomically(path, to_json(stored))
        ledger.accept()
        with (folder / "trials.jsonl").open("ab", buffering=0) as journal:

            def add(outcome: Outcome, inputs: Inputs) -> None:
                ledger.add(inputs)
                journal.write(json.dumps(plain(outcome)).encode() + b"\n")
                outcomes[outcome.point, outcome.trial] = outcome

            try:
                yield Opened(outcomes, add, stored["shared_instances"])
                ledger.require_steady()
            finally:
                text = _results(header["parameters"], outcomes)
                write_together({table: text, seal: content_hash(text)})
                allow(path, stored, source.states())
