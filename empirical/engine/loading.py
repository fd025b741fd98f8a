"""Loading a user's file of claims, which runs it."""

from collections import Counter
from pathlib import Path

from priorcheck.empirical.engine.claims import Claim
from priorcheck.empirical.runtime.scripts import run_script


def load_claims(path: Path) -> list[Claim]:
    names = run_script(path)
    claims = list(
        {id(value): value for value in names.values() if isinstance(value, Claim)}.values()
    )
    if not claims:
        raise ValueError(f"{path} defines no claims")
    name, count = Counter(claim.id for claim in claims).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{path} has {count} claims with the id {name}")
    return claims
