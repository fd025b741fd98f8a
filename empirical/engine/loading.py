"""Loading a user's file of claims, which runs it."""

import contextlib
import runpy
import sys
from collections import Counter
from pathlib import Path

from priorcheck.empirical.engine.claims import Claim


def load_claims(path: Path) -> list[Claim]:
    if not path.is_file():
        raise ValueError(f"no such file: {path}")
    sys.path.insert(
        0, str(path.resolve().parent)
    )  # its neighbours import as they would for a script
    try:
        with contextlib.redirect_stdout(sys.stderr):
            names = runpy.run_path(str(path), run_name="priorcheck_claims")
    except Exception as error:
        raise ValueError(f"{path} raised {type(error).__name__}: {error}") from error
    claims = list(
        {id(value): value for value in names.values() if isinstance(value, Claim)}.values()
    )
    if not claims:
        raise ValueError(f"{path} defines no claims")
    name, count = Counter(claim.id for claim in claims).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{path} has {count} claims with the id {name}")
    return claims
