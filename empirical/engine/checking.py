"""From claims to findings."""

import contextlib
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from priorcheck.empirical.engine import evidence, witnesses
from priorcheck.empirical.engine.claims import Claim
from priorcheck.empirical.engine.comparisons import Comparison, Vacuous
from priorcheck.empirical.engine.estimates import drawing
from priorcheck.empirical.engine.findings import Finding
from priorcheck.empirical.engine.interpreter import check_interpreter
from priorcheck.empirical.engine.reals.users import is_users
from priorcheck.empirical.engine.replay import replay
from priorcheck.empirical.engine.sampled import check_random
from priorcheck.empirical.engine.scaling import check_scaling
from priorcheck.empirical.engine.universal import check_cases, check_forall
from priorcheck.empirical.runtime import Device, Effort, by_effort, one_thread, stream, whole
from priorcheck.empirical.runtime.devices import default_device, require_device
from priorcheck.empirical.runtime.exhibits import Exhibit
from priorcheck.empirical.runtime.progress import shown

Loader = Callable[[], Sequence[Claim]]

_TURN = threading.RLock()
_CHECKERS = {
    "forall": check_forall,
    "cases": check_cases,
    "random": check_random,
    "scaling": check_scaling,
}


def _vacuous(claim: Claim, shortfall: Comparison) -> Finding:
    sides = sorted([abs(shortfall.measured.best), abs(shortfall.limit.best)])
    factor = sides[1] / sides[0] if sides[0] else float("inf")
    summary = f"No instance can meet the hypotheses, by a factor of {factor:.3g}: {shortfall}."
    method = "What any instance of the hypotheses would need is compared with what there can be."
    exhibit = Exhibit([evidence.row(shortfall, "at best")])
    return Finding(claim.id, "vacuous", summary, method, {"factor": factor}, exhibit=exhibit)


def _confirm(claim: Claim, finding: Finding) -> Finding:
    """A refutation stands only if its witness survives being written, read and replayed."""
    assert finding.witness is not None
    again = replay(witnesses.loads(finding.witness.dumps()), claim)
    steps = claim.every_constant() if claim.every_constant else finding.steps
    if again.confirmed:
        family = " No constant works on its family." if claim.every_constant else ""
        return replace(finding, summary=finding.summary + family, steps=steps)
    summary = f"{finding.summary} But it did not replay: {again.reason} ({again.cases[0]})"
    return replace(finding, verdict="inconclusive", summary=summary, steps=steps, witness=None)


def _judge(claim: Claim, effort: Effort, seed: int) -> Finding:
    try:
        finding = _CHECKERS[claim.kind](claim, effort, seed)
    except Vacuous as vacuous:
        if claim.kind != "cases" or claim.cases:
            raise ValueError("one instance cannot make a claim vacuous; use assume") from None
        finding = _vacuous(claim, *vacuous.args)
    if finding.witness:
        finding = _confirm(claim, finding)
    if claim.exhibit:
        own = claim.exhibit(stream(seed, claim.id, "exhibit"))
        exhibit = Exhibit([*own.rows, *finding.exhibit.rows], own.charts or finding.exhibit.charts)
        finding = replace(finding, exhibit=exhibit)
    if claim.sharp:
        rows = [replace(row, sharp=True) for row in claim.sharp(stream(seed, claim.id, "sharp"))]
        exhibit = replace(finding.exhibit, rows=[*rows, *finding.exhibit.rows])
        finding = replace(finding, exhibit=exhibit)
    return finding


def _place(error: BaseException) -> str:
    """The last line of the claim's own code that the error passed through."""
    places = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if is_users(frame.f_globals.get("__name__"))
    ]
    return places[-1] if places else ""


@shown("Checking")
def check(
    claim: Claim, *, effort: Effort = "normal", seed: int = 0, device: Device = "cpu"
) -> Finding:
    """Compute a claim's verdict. A claim that raises is inconclusive, with its `error`.

    `device` is the default of everything that the claim calls, except while its witness replays.

    >>> pc.check(pc.claim("sixths")(lambda: pc.at_most(7, 6)))
    Finding('sixths', refuted: Counterexample: 7 > 6.)
    """
    if not isinstance(claim, Claim):
        raise ValueError(f"check takes a function decorated with @claim, got {claim!r}")
    by_effort(effort, None, None, None)
    require_device(device)
    check_interpreter()
    seed, start = whole("seed", seed, 0), time.perf_counter()
    plan = drawing.Plan(seed, 0, drawing.SEARCH)
    with one_thread(), default_device(device) as used, drawing.planned(plan):
        try:
            finding = _judge(claim, effort, seed)
        except (Exception, SystemExit) as error:  # the claim's own code can raise anything
            message = f"{type(error).__name__}: {error}{_place(error)}"
            finding = Finding(
                claim.id, "inconclusive", f"The claim raised {message}", error=message
            )
    statement, *remarks = claim.paragraphs
    return replace(
        finding,
        title=claim.title,
        statement=statement,
        remarks=remarks,
        source=claim.source,
        role=claim.role,
        seed=seed,
        effort=effort,
        backend="cuda" if "cuda" in used else "numba",
        seconds=time.perf_counter() - start,
    )


def check_named(
    load: Loader, name: str, effort: Effort, seed: int, device: Device, variant: int | None = None
) -> Finding:
    """Strategies cannot be pickled, so each worker calls `load`."""
    # stdout is for the results. Redirecting it is global, so a worker's threads take turns.
    with _TURN, contextlib.redirect_stdout(sys.stderr):
        claim = next(claim for claim in load() if claim.id == name)
        if variant is not None:
            claim = claim.variant(claim.changes[variant])
        return check(claim, effort=effort, seed=seed, device=device)
