"""How findings are grouped and counted, for the terminal and the page alike."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

from priorcheck.empirical.catalogue import papers
from priorcheck.empirical.engine.audits import Record, finding_of
from priorcheck.empirical.engine.findings import Finding, Verdict
from priorcheck.empirical.engine.papers import Paper, paper_of
from priorcheck.empirical.runtime.exhibits import Row

NO_PAPER = Paper("claims", "Claims")
MEANINGS = {
    "proved": "A symbolic identity, a ball enclosure or an exhaustive enumeration covers the whole "
    "domain that the finding names.",
    "supported": "It survived an attack, which is evidence and no proof. “Search only” means that "
    "some bracket stayed open, so a worse instance may have been missed.",
    "refuted": "A stored witness meets the hypotheses and breaks the conclusion by more than "
    "rounding, and it replayed. A gap in a proof leaves the result itself open.",
    "vacuous": "No instance that a computer can store meets the hypotheses.",
    "inconclusive": "The evidence decides nothing. It is not a pass.",
}
FAULTS = (
    "misprint",
    "missing hypothesis",
    "gap in a proof",
    "not reproduced",
    "false as stated",
)  # mildest first


def counts(findings: Sequence[Finding]) -> str:
    seen = Counter(finding.verdict for finding in findings)
    return ", ".join(f"{seen[verdict]} {verdict}" for verdict in get_args(Verdict) if seen[verdict])


def options(stored: Record) -> str:
    return f"--seed {stored['seed']}" + " --thorough" * (stored["effort"] == "thorough")


def by_paper(record: Record) -> dict[Paper, list[Finding]]:
    """The catalogue's papers come first, and claims of no paper last."""
    known = papers()
    result: dict[Paper, list[Finding]] = {paper: [] for paper in known}
    for stored in record["findings"]:
        own = stored.get("paper") and Paper(**stored["paper"])
        paper = paper_of(stored["id"], known) if stored["file"] is None else own
        result.setdefault(paper or NO_PAPER, []).append(finding_of(stored))
    result[NO_PAPER] = result.pop(NO_PAPER, [])
    return {paper: findings for paper, findings in result.items() if findings}


def named_papers(record: Record) -> dict[Paper, list[Finding]]:
    return {paper: own for paper, own in by_paper(record).items() if paper != NO_PAPER}


def groups(findings: Sequence[Finding]) -> list[tuple[str, list[Finding]]]:
    """What stands comes first. A repair is listed under the statement that it repairs."""
    by_id = {finding.id: finding for finding in findings}
    result: dict[str, list[Finding]] = {"What stands": [], "What falls": [], "What stays open": []}
    for finding in findings:
        original = by_id.get(finding.id.removesuffix(".repaired"), finding)
        headings = {"proved": "What stands", "supported": "What stands", "refuted": "What falls"}
        result[headings.get(original.verdict, "What stays open")].append(finding)
    return [(heading, members) for heading, members in result.items() if members]


def standing(findings: Sequence[Finding]) -> str:
    """A paper in one line: what stands, and then what its refutations mean for it."""
    own = [finding for finding in findings if finding.role not in ("repair", "addition")]
    seen = Counter(finding.verdict for finding in own)
    faults = Counter(finding.qualifier for finding in own if finding.verdict == "refuted")
    stand = seen["proved"] + seen["supported"]
    parts = [
        f"{stand} of {len(own)} statements and steps stand"
        + f", {seen['proved']} proved" * bool(seen["proved"])
    ]
    if faults:
        kinds = ", ".join(f"{kind}: {faults[kind]}" for kind in FAULTS if faults[kind])
        parts.append(f"{seen['refuted']} refuted ({kinds})")
    parts += [
        f"{seen[verdict]} {verdict}" for verdict in ("vacuous", "inconclusive") if seen[verdict]
    ]
    ours = [finding for finding in findings if finding not in own]
    return "; ".join(parts) + "." + f" Our repairs and additions: {counts(ours)}." * bool(ours)


def sharp_constants(findings: Sequence[Finding]) -> list[tuple[Finding, Row]]:
    return [(finding, row) for finding in findings for row in finding.exhibit.rows if row.sharp]
