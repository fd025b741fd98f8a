"""audit, check, list and replay."""

import sys
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from priorcheck.commands import options
from priorcheck.commands.options import AsJson, Workers, argument, option, print_json
from priorcheck.reports import terminal

Ids = Annotated[list[str] | None, argument("Ids, groups or globs; by default all claims.")]


@dataclass(kw_only=True)
class Run:
    ids: Ids = None
    seed: options.Seed = 0
    out: options.Out = Path("priorcheck-report")
    thorough: Annotated[
        bool, option("Four times the draws, and the slow claims.", None, "--thorough")
    ] = False
    workers: Workers
    device: options.Device = "cpu"
    as_json: AsJson = False

    def __call__(self, load: Any, **origin: Any) -> list[Any]:
        """Check the chosen claims among those that `load` gives, and report them."""
        from priorcheck.empirical.catalogue import select
        from priorcheck.empirical.engine.audits import Audit
        from priorcheck.empirical.engine.checking import check_named
        from priorcheck.empirical.runtime.devices import require_device
        from priorcheck.empirical.runtime.workers import run_in_order
        from priorcheck.reports import folder, summary

        chosen = select(load(), ids := self.ids or [])
        skipped = [c for c in chosen if c.thorough_only and not self.thorough and c.id not in ids]
        require_device("cpu" if self.workers.scheduler else self.device)
        folder.prepare(self.out)

        def report(count: str, f: Any) -> None:
            print(f"{count} {f.id}: {f.verdict} ({f.seconds:.1f} s)", file=sys.stderr)

        effort = "thorough" if self.thorough else "normal"
        tasks = [(load, c.id, effort, self.seed, self.device) for c in chosen if c not in skipped]
        findings = run_in_order(check_named, tasks, **vars(self.workers), report=report)
        result = Audit(findings, skipped, self.seed, effort, **origin)
        page = folder.write(result, self.out, 1 if self.workers.scheduler else self.workers.jobs)
        if self.as_json:
            print_json(result.record())
            return findings
        for heading, members in summary.groups(findings):
            texts = [(f, f.summary if f.error else f.title or f.summary) for f in members]
            rows = [(f.id, terminal.verdict(f.verdict, f.qualifier), text) for f, text in texts]
            terminal.show("", terminal.table([heading, "Verdict", ""], rows))
        if skipped:
            terminal.show("", f"Not run without --thorough: {', '.join(c.id for c in skipped)}")
        terminal.show("", f"{summary.counts(findings) or 'Nothing ran'}. Report: {page}")
        return findings


def audit(run: Run) -> int:
    """Check the catalogue's papers and write a report."""
    from priorcheck.empirical.catalogue import catalogue, papers

    return 4 if any(finding.error for finding in run(catalogue, papers=papers())) else 0


def check(file: Annotated[Path, argument("A Python file of claims. It is run.")], run: Run) -> int:
    """Check your own claims. Exits 1 if one is refuted, 3 if one is undecided, 4 if one raised."""
    from priorcheck.empirical.engine.loading import load_claims

    findings = run(partial(load_claims, file.absolute()), script=str(file))
    verdicts = {finding.verdict for finding in findings}
    if any(finding.error for finding in findings):
        return 4
    if "refuted" in verdicts:
        return 1
    return 0 if verdicts and verdicts <= {"proved", "supported"} else 3


def list_claims(ids: Ids = None, as_json: AsJson = False) -> None:
    """List the claims that `audit` checks."""
    from priorcheck.empirical.catalogue import catalogue, select

    claims = select(catalogue(), ids or [])
    if as_json:
        fields = ("id", "title", "source", "role", "kind", "thorough_only")
        print_json([{name: getattr(claim, name) for name in fields} for claim in claims])
    else:
        rows = [(c.id, c.source, c.title + " (--thorough only)" * c.thorough_only) for c in claims]
        terminal.show(terminal.table(["Id", "Source", "Claim"], rows))


def replay(
    file: Annotated[Path, argument("A witness file.")],
    claims: Annotated[Path | None, option("The Python file with its claim, if yours.")] = None,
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
