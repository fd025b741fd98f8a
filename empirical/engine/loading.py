"""Loading a user's file of claims, which runs it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from priorcheck.empirical.engine.claims import Claim
from priorcheck.empirical.engine.papers import Paper, paper_of
from priorcheck.empirical.priors import Prior
from priorcheck.empirical.runtime import tape
from priorcheck.empirical.runtime.scripts import run_script

SAMPLED = 64  # entries of each array


def _samples(value: Any, depth: int = 4) -> Iterator[np.ndarray]:
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
        yield np.array(value.flat[:: value.size // SAMPLED + 1])
    elif isinstance(value, Claim):
        yield from _samples(value.cases)
    elif isinstance(value, Prior):
        yield from _samples(value.arguments())
    elif isinstance(value, list | tuple | dict) and depth:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _samples(item, depth - 1)


@dataclass
class ClaimsFile:
    """Calling it runs the file. Every later run, in any process, must build the same arrays."""

    path: Path
    arrays: dict[str, list[np.ndarray]] | None = None
    papers: Sequence[Paper] = ()  # of its last run

    def __call__(self) -> list[Claim]:
        names = run_script(self.path)
        claims = list(dict.fromkeys(x for x in names.values() if isinstance(x, Claim)))
        if not claims:
            raise ValueError(f"{self.path} defines no claims")
        name, count = Counter(claim.id for claim in claims).most_common(1)[0]
        if count > 1:
            raise ValueError(f"{self.path} has {count} claims with the id {name}")
        self.papers = list(dict.fromkeys(x for x in names.values() if isinstance(x, Paper)))
        for paper in self.papers:
            if paper_of(paper.key, self.papers) != paper:
                raise ValueError(f"{self.path} has two papers with the key {paper.key}")
            if not any(paper_of(claim.id, [paper]) for claim in claims):
                raise ValueError(
                    f"no claim's id in {self.path} starts with its paper's key {paper.key}"
                )
        arrays = {name: [*_samples(x)] for name, x in names.items() if not name.startswith("__")}
        if self.arrays is None:
            self.arrays = arrays
        for name, first in self.arrays.items():
            if not tape.same(arrays.get(name, []), first, 1e-6, 1e-9):
                raise ValueError(
                    f"{self.path} builds another {name} each time it runs; give it a fixed seed"
                )
        return claims
