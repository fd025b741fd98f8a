"""reproduce."""

import sys
from pathlib import Path
from typing import Annotated

from priorcheck.commands.options import (
    AsJson,
    Out,
    Search,
    Workers,
    option,
    print_json,
    refuse_with,
)

MOST_JOBS = 4  # by default with faces, whose largest A takes each process 2 GiB


def reproduce(
    *,
    faces: Annotated[
        Path | None, option("A folder such as CelebA's; by default one portrait.")
    ] = None,
    digits_only: Annotated[bool, option("Skip the slow faces.", None, "--digits-only")] = False,
    draws: Annotated[int, option("Draws of A at each rate.", min=1, max=1000)] = 10,
    search: Search,
    out: Out = Path("priorcheck-reproduction"),
    workers: Workers,
    as_json: AsJson = False,
) -> int:
    """Run the Net-PGD paper's Figures 1 and 2 and Table 1 again, and write a report."""
    import joblib

    from priorcheck.empirical.catalogue.netpgd.reproduction import Reproduction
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
    digits = list(samples.mnist()[:6, 0])
    report.prepare(out, bool(portraits))
    if portraits and not workers.jobs and not workers.scheduler:
        workers.jobs = min(joblib.cpu_count(), MOST_JOBS)
    result = Reproduction(origin, search.seed, search.effort)
    try:
        result.run(digits, portraits, draws, **vars(workers))
        page = report.write(result, out)
    except BaseException as error:
        if result.outcomes or result.findings:
            error.add_note(f"What was finished is in {report.write_unfinished(result, out)}.")
        raise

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
        verdicts = [(f.id, terminal.verdict(f.verdict), f.title) for f in result.findings]
        terminal.show("", terminal.table(["Claim", "Verdict", ""], verdicts), "", f"Report: {page}")
    return 4 if any(finding.error for finding in result.findings) else 0
