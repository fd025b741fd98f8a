"""The findings of one run, with what is needed to repeat it."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from typing import Any

from priorcheck.empirical.engine.claims import Claim
from priorcheck.empirical.engine.findings import Finding

FORMAT = 1
LIBRARIES = ("priorcheck", "numpy", "scipy", "numba", "sympy", "python-flint", "hypothesis")


def library_versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}}


def witness_path(finding: Finding) -> str | None:
    """Relative to the folder of the report."""
    return f"witnesses/{finding.id}.json" if finding.witness else None


@dataclass(frozen=True)
class Audit:
    """`papers` maps an id's first part to a name and a citation. `script` is a user's claims file."""

    findings: Sequence[Finding]
    not_run: Sequence[Claim]
    seed: int
    effort: str
    papers: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    script: str | None = None
    versions: Mapping[str, str] = field(default_factory=library_versions)

    @property
    def backend(self) -> str:
        return "cuda" if any(finding.backend == "cuda" for finding in self.findings) else "numba"

    def record(self) -> dict[str, Any]:
        """The content of findings.json."""
        return {
            "format": FORMAT,
            "seed": self.seed,
            "effort": self.effort,
            "backend": self.backend,
            "versions": self.versions,
            "findings": [_record(finding) for finding in self.findings],
            "not_run": [claim.id for claim in self.not_run],
        }


def _record(finding: Finding) -> dict[str, Any]:
    texts = (
        "title",
        "source",
        "role",
        "statement",
        "remarks",
        "summary",
        "method",
        "error",
        "backend",
    )
    return {
        "id": finding.id,
        "verdict": finding.verdict,
        "qualifier": finding.qualifier,
        "witness": witness_path(finding),
        **{name: getattr(finding, name) for name in texts},
        "statistics": finding.statistics,
        "constants": [asdict(row) for row in finding.exhibit.rows],
        "steps": [asdict(step) for step in finding.steps],
        "seconds": round(finding.seconds, 2),
    }
