"""audit, check, list and replay."""

import contextlib
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from priorcheck.commands import options
from priorcheck.commands.options import AsJson, Workers, argument, option, print_json
from priorcheck.reports import terminal

Ids = Annotated[list[str] | None, argument("Ids, groups or globs; by default all claims.")]
PASSES = {"proved", "supported"}


def _check_and_draw(*task: Any) -> tuple[Any, dict[str, bytes]]:
    from priorcheck.empirical.engine.checking import check_named
    from priorcheck.reports import folder

    finding = check_named(*task)
    try:
        return finding, folder.drawn(finding)
    except Exception as error:  # a claim's own chart must not cost its verdict
        print(f"The figure of {finding.id} could not be drawn: {error}", file=sys.stderr)
        return finding, {}


def _announce(name: str, finding: Any, done: int, total: int) -> None:
    from priorcheck.empirical.runtime.progress import say

    count = f"[{done:{len(str(total))}}/{total}]"
    say(f"{count} {name}: {finding.verdict} ({finding.seconds:.1f} s)")


@dataclass(kw_only=True)
class Run:
    ids: Ids = None
    seed: options.Seed = 0
    out: options.Out = Path("priorcheck-report")
    thorough: Annotated[
        bool, option("Four times the draws, and the slow claims.", None, "--thorough")
    ] = False
    variants: Annotated[
        bool, option("Check the false variants instead. Exits 1 if one passes.", None, "--variants")
    ] = False
    workers: Workers
    device: options.Device = "cpu"
    as_json: AsJson = False

    @property
    def effort(self) -> str:
        return "thorough" if self.thorough else "normal"

    def _choose(self, claims: list[Any]) -> tuple[list[Any], list[Any]]:
        """Those to run, and those left to --thorough."""
        from priorcheck.empirical.catalogue import select
        from priorcheck.empirical.runtime.devices import require_device

        chosen = select(claims, ids := self.ids or [])
        skipped = [c for c in chosen if c.thorough_only and not self.thorough and c.id not in ids]
        require_device("cpu" if self.workers.scheduler else self.device)
        return [claim for claim in chosen if claim not in skipped], skipped

    def false_variants(self, load: Any) -> int:
        """Check each chosen claim with its constants tightened. Nothing is stored."""
        from priorcheck.empirical.engine.checking import check_named
        from priorcheck.empirical.runtime.isolation import run_isolated

        tasks = {}
        for claim in self._choose(load())[0]:
            for number, change in enumerate(claim.changes):
                name = f"{claim.id} with " + ", ".join(f"{k} = {v}" for k, v in change.items())
                tasks[name] = load, claim.id, self.effort, self.seed, self.device, number
        if not tasks:
            raise ValueError("none of these claims has a false variant; give one with tightened=")
        done = dict[str, Any]()

        def keep(name: str, finding: Any) -> None:
            done[name] = finding
            _announce(name, finding, len(done), len(tasks))

        run_isolated(check_named, tasks, keep, **vars(self.workers))
        found = {name: done[name] for name in tasks}
        passed = [name for name, f in found.items() if f.verdict in PASSES]
        if self.as_json:
            fields = "id", "verdict", "summary", "error"
            print_json({name: {k: getattr(f, k) for k in fields} for name, f in found.items()})
        else:
            rows = [(name, terminal.verdict(f.verdict), f.summary) for name, f in found.items()]
            terminal.show(terminal.table(["False variant", "Verdict", ""], rows), "")
            names = f": {'; '.join(passed)}" * bool(passed)
            terminal.show(f"{len(passed)} of {len(found)} false variants pass{names}.")
        return 4 if any(f.error for f in found.values()) else int(bool(passed))

    def __call__(self, load: Any, file: Path | None = None) -> list[Any]:
        """Check the chosen claims among those that `load` gives, and store each as it finishes."""
        from priorcheck.empirical.engine.audits import Audit
        from priorcheck.empirical.runtime.isolation import run_isolated
        from priorcheck.reports import folder, merging, summary

        chosen, skipped = self._choose(claims := load())
        tasks = {c.id: (load, c.id, self.effort, self.seed, self.device) for c in chosen}
        script = merging.seen_from(self.out, file) if file else None
        run = Audit(
            [], skipped, self.seed, self.effort, script, claims, load.papers if file else ()
        )
        done = dict[str, Any]()
        folder.prepare(run, list(tasks), self.out)

        def keep(name: str, result: Any) -> None:
            f, figures = result
            folder.write(replace(run, findings=[f]), self.out, figures)
            done[name] = f
            _announce(name, f, len(done), len(tasks))

        try:
            run_isolated(_check_and_draw, tasks, keep, **vars(self.workers))
        except BaseException as error:
            if done:
                error.add_note(f"{len(done)} of {len(tasks)} verdicts are kept in {self.out}.")
            raise
        findings = [done[name] for name in tasks]
        if not tasks:
            folder.write(run, self.out)
        held = folder.held(self.out)
        if outdated := [f["id"] for f in held if f["outdated"]]:
            print(f"Changed since they were checked: {', '.join(outdated)}", file=sys.stderr)
        if self.as_json:
            print_json(replace(run, findings=findings).record())
            return findings
        for heading, members in summary.groups(findings):
            texts = [(f, f.summary if f.error else f.title or f.summary) for f in members]
            rows = [(f.id, terminal.verdict(f.verdict, f.qualifier), text) for f, text in texts]
            terminal.show("", terminal.table([heading, "Verdict", ""], rows))
        if papers := summary.named_papers(replace(run, findings=findings).record()):
            lines = [(paper.key, summary.standing(own)) for paper, own in papers.items()]
            terminal.show("", terminal.table(["Paper", "In short"], lines))
        if skipped:
            terminal.show("", f"Not run without --thorough: {', '.join(c.id for c in skipped)}")
        others = len(held) - len(findings)
        counts = (
            summary.counts(findings) or "Nothing ran"
        ) + f"; {others} kept from before" * bool(others)
        terminal.show("", f"{counts}. Report: {self.out / folder.PAGE}")
        return findings


def audit(run: Run) -> int:
    """Check the catalogue's papers and write a report."""
    from priorcheck.empirical.catalogue import catalogue

    if run.variants:
        return run.false_variants(catalogue)
    return 4 if any(finding.error for finding in run(catalogue)) else 0


def check(file: Annotated[Path, argument("A Python file of claims. It is run.")], run: Run) -> int:
    """Check your own claims. Exits 1 if one is refuted, 3 if one is undecided, 4 if one raised."""
    from priorcheck.empirical.engine.loading import ClaimsFile

    if run.variants:
        return run.false_variants(ClaimsFile(file.absolute()))
    findings = run(ClaimsFile(file.absolute()), file)
    verdicts = {finding.verdict for finding in findings}
    if any(finding.error for finding in findings):
        return 4
    if "refuted" in verdicts:
        return 1
    return 0 if verdicts and verdicts <= PASSES else 3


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
    from priorcheck.empirical.engine.loading import ClaimsFile
    from priorcheck.empirical.engine.replay import replay as replay_witness

    own = ClaimsFile(claims)() if claims else None  # first, since it may define an activation
    witness = witnesses.load(file)
    known = {claim.id: claim for claim in own or catalogue()}
    if witness.claim not in known:
        where = claims or "the catalogue; name your file with --claims"
        raise ValueError(f"the claim {witness.claim!r} is not in {where}")
    with contextlib.redirect_stdout(sys.stderr):
        result = replay_witness(witness, known[witness.claim])
    if as_json:
        print_json(asdict(result))
    else:
        print(f"{result.id}: {'refutation confirmed' if result else 'NOT confirmed'}")
        print(*(f"  {case}" for case in result.cases), result.reason, *result.notes, sep="\n")
    return 0 if result else 1
