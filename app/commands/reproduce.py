"""reproduce."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from priorcheck.commands.options import (
    AsJson,
    Effort,
    Out,
    Scheduler,
    Seed,
    print_json,
    refuse_with,
)

MOST_JOBS = 4  # with faces, whose largest A takes each process 2 GiB
FOLDER = Path("priorcheck-reproduction")


def reproduce(
    faces: Annotated[
        Path | None, Option(help="A folder of faces, such as CelebA's; by default one portrait.")
    ] = None,
    digits_only: Annotated[
        bool, Option("--digits-only", help="Skip the faces, the slow part.")
    ] = False,
    draws: Annotated[int, Option(min=1, max=1000, help="Draws of A at each rate.")] = 10,
    effort: Effort = "normal",
    seed: Seed = 0,
    out: Out = FOLDER,
    jobs: Annotated[
        int | None, Option(min=1, help="Processes; by default one per core, with faces at most 4.")
    ] = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> int:
    """Run the Net-PGD paper's Figures 1 and 2 and Table 1 again, and write a report."""
    import joblib

    from priorcheck.empirical.catalogue.netpgd.reproduction import Reproduction, run_all, work
    from priorcheck.empirical.readers import samples
    from priorcheck.reports import reproduction as report
    from priorcheck.reports import terminal

    portraits, origin = [], ""
    if digits_only:
        refuse_with("--digits-only", faces=faces)
    elif faces:
        portraits, origin = samples.faces(faces, 5), f"the first images in {faces}"
    else:
        portraits, origin = [samples.portrait()], samples.PORTRAIT
        print(f"CelebA cannot be shipped: using {origin}. See --faces.", file=sys.stderr)
    calls = work(list(samples.mnist()[:6, 0]), portraits, draws, effort, seed)
    report.prepare(out)

    if portraits and not jobs and not scheduler:
        jobs = min(joblib.cpu_count(), MOST_JOBS)
    outcomes, findings = run_all(calls, jobs, scheduler, partial(print, file=sys.stderr))
    result = Reproduction(outcomes, findings, origin, seed, effort)
    page = report.write(result, out)

    if as_json:
        print_json(result.record())
    else:
        for model in ("linear", "magnitude"):
            rows = [row for row in result.curves() if row["model"] == model]
            headers = [f"Mean nMSE, {model}", *(report.NAMES[name] for name in rows[0]["mean"])]
            cells = [
                [f"n/d = {r['rate']:g}", *(f"{e:.2g}" for e in r["mean"].values())] for r in rows
            ]
            terminal.show("", terminal.table(headers, cells))
        verdicts = [(f.id, terminal.verdict(f.verdict), f.title) for f in findings]
        terminal.show("", terminal.table(["Claim", "Verdict", ""], verdicts), "", f"Report: {page}")
    return 4 if any(finding.error for finding in findings) else 0
