"""Running the Net-PGD paper's experiments, and summing them up."""

import operator
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from importlib.metadata import version
from typing import Any

import numpy as np

import priorcheck as pc

from ..shared.internals import Array, Effort, run_isolated, say
from .experiments import claims_about
from .solves import NETWORKS, RIVALS, TABLE, Outcome, Task, perform, tasks

FORMAT = 1
TABLED = 0.1  # Table 1 averages δ_i over the trials with ‖x̂ − x*‖/‖x*‖ below this


def grouped(outcomes: Iterable[Outcome], *names: str) -> dict[Any, list[Outcome]]:
    """By the values of those fields of their tasks, in order of appearance."""
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[tuple(getattr(outcome.task, name) for name in names)].append(outcome)
    return dict(groups)


def _judge(image: Array, number: int, seed: int) -> pc.Finding:
    return pc.check(claims_about(image)[number], seed=seed)


@dataclass(frozen=True)
class Reproduction:
    """`faces` says where the faces came from, and is empty if there were none."""

    faces: str
    seed: int
    effort: Effort
    outcomes: list[Outcome] = field(default_factory=list)
    findings: list[pc.Finding] = field(default_factory=list)

    def run(self, digits: list[Array], faces: list[Array], draws: int, **workers: Any) -> None:
        """Add the claims on the first digit, and every solve. What finishes is kept, come what may."""
        claims, solves = (
            claims_about(digits[0]),
            tasks(digits, faces, draws, self.effort, self.seed),
        )
        calls: dict[str, Any] = {
            c.id: (_judge, digits[0], i, self.seed) for i, c in enumerate(claims)
        }
        for number, task in enumerate(solves, 1):
            calls[f"solve {number} ({task.method} on {task.subject})"] = perform, task
        done: dict[str, Any] = {}

        def keep(name: str, result: Any) -> None:
            done[name] = result
            text = f"{name}: {result.verdict}" if isinstance(result, pc.Finding) else result
            say(f"[{len(done)}/{len(calls)}] {text}")

        try:
            run_isolated(operator.call, calls, keep, **workers)
        finally:
            for result in (done[name] for name in calls if name in done):
                (self.findings if isinstance(result, pc.Finding) else self.outcomes).append(result)

    def part(self, name: str) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.task.part == name]

    def curves(self) -> list[dict[str, Any]]:
        """Figures 1(c) and 2(c), a row per rate. `wins` counts the draws that a network won."""
        rows = []
        settings = grouped(self.part("1c") + self.part("2c"), "model", "rate")
        for (model, rate), outcomes in settings.items():
            methods = grouped(outcomes, "method").items()
            errors = {name: np.array([o.nmse for o in group]) for (name,), group in methods}
            rival = np.min([errors[name] for name in RIVALS[model]], axis=0)
            rows.append(
                {
                    "model": model,
                    "rate": rate,
                    "draws": len(rival),
                    "nmse": errors,
                    "mean": {name: float(each.mean()) for name, each in errors.items()},
                    "wins": {name: int(np.sum(errors[name] < rival)) for name in NETWORKS},
                }
            )
        return rows

    def table(self) -> list[dict[str, Any]]:
        """Table 1, with δ_i over all trials: few or none may pass the paper's own filter."""
        rows, groups = [], grouped(self.part("table"), "subject", "rate")
        for subject, rate, error, distance in TABLE:
            if outcomes := groups.get((subject, rate)):
                own, default = np.mean(np.array([o.distances for o in outcomes]), axis=0)
                rows.append(
                    {
                        "subject": subject,
                        "rate": rate,
                        "trials": len(outcomes),
                        "accurate": sum(o.nmse < TABLED**2 for o in outcomes),
                        "printed_nmse": error,
                        "nmse": float(np.mean([o.nmse for o in outcomes])),
                        "printed_distance": distance,
                        "distance": float(own),
                        "default_distance": float(default),
                    }
                )
        return rows

    def record(self) -> dict[str, Any]:
        """The content of results.json."""
        return self.raw() | {"curves": self.curves(), "table1": self.table()}

    def raw(self) -> dict[str, Any]:
        """The verdicts and the solves, which need no whole run."""
        names = [each.name for each in fields(Task) if each.name != "image"]
        return {
            "format": FORMAT,
            "priorcheck": version("priorcheck"),
            "seed": self.seed,
            "effort": self.effort,
            "faces": self.faces,
            "findings": [
                {name: getattr(finding, name) for name in ("id", "verdict", "summary", "error")}
                for finding in self.findings
            ],
            "solves": [
                {name: getattr(o.task, name) for name in names}
                | {"nmse": o.nmse, "status": o.status, "seconds": round(o.seconds, 3)}
                for o in self.outcomes
            ],
        }
