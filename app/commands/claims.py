"""audit, check, list and replay."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from priorcheck.commands.options import AsJson, Device, Jobs, Out, Scheduler, Seed, print_json

if TYPE_CHECKING:
    from priorcheck.empirical.engine.audits import Audit
    from priorcheck.empirical.engine.checking import Loader

Ids = Annotated[list[str] | None, Argument(help="Ids, groups or globs; by default all claims.")]
Thorough = Annotated[bool, Option("--thorough", help="Four times the draws, and the slow claims.")]

REPORT = Path("priorcheck-report")


def _run(
    load: Loader,
    ids: Sequence[str],
    seed: int,
    out: Path,
    thorough: bool,
    jobs: int | None,
    scheduler: str | None,
    device: Device,
    as_json: bool,
    **origin: Any,
) -> Audit:
    from priorcheck.empirical.catalogue import select
    from priorcheck.empirical.engine.audits import Audit
    from priorcheck.empirical.engine.checking import check_all
    from priorcheck.empirical.runtime.devices import require_device
    from priorcheck.reports import folder, summary, terminal

    chosen = select(load(), ids)
    skipped = [c for c in chosen if c.thorough_only and not thorough and c.id not in ids]
    chosen = [claim for claim in chosen if claim not in skipped]
    if not scheduler:
        require_device(device)
    folder.prepare(out)

    effort: Any = "thorough" if thorough else "normal"
    done = {}
    for number, finding in enumerate(
        check_all(
            load, [c.id for c in chosen], effort, seed, device, jobs=jobs, scheduler=scheduler
        ),
        1,
    ):
        done[finding.id] = finding
        progress = f"[{number:{len(str(len(chosen)))}}/{len(chosen)}]"
        print(
            f"{progress} {finding.id}: {finding.verdict} ({finding.seconds:.1f} s)", file=sys.stderr
        )
    result = Audit([done[claim.id] for claim in chosen], skipped, seed, effort, **origin)
    page = folder.write(result, out, 1 if scheduler else jobs)

    if as_json:
        print_json(result.record())
        return result
    for heading, members in summary.groups(result.findings):
        rows = [
            (
                f.id,
                terminal.verdict(f.verdict, f.qualifier),
                f.summary if f.error else f.title or f.summary,
            )
            for f in members
        ]
        terminal.show("", terminal.table([heading, "Verdict", ""], rows))
    if skipped:
        terminal.show("", f"Not run without --thorough: {', '.join(claim.id for claim in skipped)}")
    terminal.show("", f"{summary.counts(result.findings) or 'Nothing ran'}. Report: {page}")
    return result


def audit(
    ids: Ids = None,
    seed: Seed = 0,
    out: Out = REPORT,
    thorough: Thorough = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    device: Device = "cpu",
    as_json: AsJson = False,
) -> int:
    """Check the two papers' statements and write a report."""
    from priorcheck.empirical.catalogue import catalogue, papers

    result = _run(
        catalogue, ids or [], seed, out, thorough, jobs, scheduler, device, as_json, papers=papers()
    )
    return 4 if any(finding.error for finding in result.findings) else 0


def check(
    file: Annotated[Path, Argument(help="A Python file of claims. It is run.")],
    ids: Ids = None,
    seed: Seed = 0,
    out: Out = REPORT,
    thorough: Thorough = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    device: Device = "cpu",
    as_json: AsJson = False,
) -> int:
    """Check your own claims. Exits 1 if one is refuted, 3 if one is undecided, 4 if one raised."""
    from priorcheck.empirical.engine.loading import load_claims

    result = _run(
        partial(load_claims, file.absolute()),
        ids or [],
        seed,
        out,
        thorough,
        jobs,
        scheduler,
        device,
        as_json,
        script=str(file),
    )
    verdicts = {finding.verdict for finding in result.findings}
    if any(finding.error for finding in result.findings):
        return 4
    if "refuted" in verdicts:
        return 1
    return 0 if verdicts and verdicts <= {"proved", "supported"} else 3


def list_claims(ids: Ids = None, as_json: AsJson = False) -> None:
    """List the claims that `audit` checks."""
    from priorcheck.empirical.catalogue import catalogue, select
    from priorcheck.reports import terminal

    claims = select(catalogue(), ids or [])
    if as_json:
        fields = ("id", "title", "source", "role", "kind", "thorough_only")
        print_json([{name: getattr(claim, name) for name in fields} for claim in claims])
    else:
        rows = [(c.id, c.source, c.title + " (--thorough only)" * c.thorough_only) for c in claims]
        terminal.show(terminal.table(["Id", "Source", "Claim"], rows))


def replay(
    file: Annotated[Path, Argument(help="A witness file.")],
    claims: Annotated[Path | None, Option(help="The Python file with its claim, if yours.")] = None,
    as_json: AsJson = False,
) -> int:
    """Evaluate a witness again, without any search. Exits 1 if it no longer refutes its claim."""
    from priorcheck.empirical.catalogue import catalogue
    from priorcheck.empirical.engine import witnesses
    from priorcheck.empirical.engine.loading import load_claims
    from priorcheck.empirical.engine.replay import replay as replay_witness

    witness = witnesses.load(file)
    known = {claim.id: claim for claim in (load_claims(claims) if claims else catalogue())}
    if witness.claim not in known:
        where = claims or "the catalogue; name your file with --claims"
        raise ValueError(f"the claim {witness.claim!r} is not in {where}")
    result = replay_witness(witness, known[witness.claim])
    if as_json:
        print_json(asdict(result))
    else:
        print(f"{result.id}: {'refutation confirmed' if result else 'NOT confirmed'}")
        print(*(f"  {case}" for case in result.cases), result.reason, *result.notes, sep="\n")
    return 0 if result else 1
