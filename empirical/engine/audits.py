"""The findings of one run, with what is needed to repeat it, and their form in findings.json."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from typing import Any

from priorcheck.empirical.engine.claims import Claim
from priorcheck.empirical.engine.findings import Finding
from priorcheck.empirical.engine.papers import Paper, paper_of
from priorcheck.empirical.engine.witnesses import describe
from priorcheck.empirical.runtime.exhibits import Exhibit, Row
from priorcheck.theory.steps import Step

FORMAT = 2
LIBRARIES = ("priorcheck", "numpy", "scipy", "numba", "sympy", "python-flint", "hypothesis")

Record = dict[str, Any]

_AS_THEY_ARE = (
    *("id", "verdict", "title", "source", "role", "statement", "remarks", "summary", "method"),
    *("error", "backend", "seed", "effort"),
)


def library_versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}}


def witness_path(claim: str) -> str:
    """Relative to the folder of the report."""
    return f"witnesses/{claim}.json"


@dataclass(frozen=True)
class Audit:
    """`script` is a user's claims file, as seen from the report's folder, or None for the catalogue.

    `claims` is all that it claims, whether or not this run checks it.
    """

    findings: Sequence[Finding]
    not_run: Sequence[Claim]
    seed: int
    effort: str
    script: str | None = None
    claims: Sequence[Claim] = ()
    papers: Sequence[Paper] = ()  # that the script names
    versions: Mapping[str, str] = field(default_factory=library_versions)

    def paper(self, claim: str) -> Record:
        return {"paper": (paper := paper_of(claim, self.papers)) and asdict(paper)}

    def record(self) -> Record:
        digests = {claim.id: claim.digest for claim in self.claims}
        origin = {"file": self.script, "versions": self.versions, "outdated": False}
        return {
            "format": FORMAT,
            "seed": self.seed,
            "effort": self.effort,
            "backend": "cuda" if any(f.backend == "cuda" for f in self.findings) else "numba",
            "versions": self.versions,
            "findings": [
                _record(f) | origin | {"digest": digests.get(f.id)} | self.paper(f.id)
                for f in self.findings
            ],
            "not_run": [claim.id for claim in self.not_run],
        }


def _record(finding: Finding) -> Record:
    instance = ""
    if witness := finding.witness:
        more = len(witness.cases) - 1
        instance = describe(witness.instance) + f", and {more} more draws" * bool(more)
    return {
        **{name: getattr(finding, name) for name in _AS_THEY_ARE},
        "qualifier": finding.qualifier,
        "witness": witness_path(finding.id) if witness else None,
        "instance": instance,
        "figure": "".join(f"{c.ylabel} against {c.xlabel}. " for c in finding.exhibit.charts),
        "statistics": finding.statistics,
        "constants": [asdict(row) for row in finding.exhibit.rows],
        "steps": [asdict(step) for step in finding.steps],
        "seconds": round(finding.seconds, 2),
    }


def finding_of(record: Record) -> Finding:
    """A stored finding, without its witness and charts, which have files of their own."""
    return Finding(
        **{name: record[name] for name in _AS_THEY_ARE},
        statistics={
            name: float(value) if value in ("nan", "inf", "-inf") else value
            for name, value in record["statistics"].items()
        },
        exhibit=Exhibit([Row(**row) for row in record["constants"]]),
        steps=[Step(**step) for step in record["steps"]],
    )
