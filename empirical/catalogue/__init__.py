"""The two papers' statements as claims. None of them holds its own verdict."""

from collections.abc import Sequence
from importlib import import_module

from priorcheck.empirical.engine.claims import Claim

PAPERS = {
    "netpgd": (
        "Net-PGD",
        "G. Jagatap and C. Hegde, Algorithmic Guarantees for Inverse Imaging with Untrained "
        "Network Priors (arXiv 1906.08763, the version with appendices A to D)",
    ),
    "onebit": (
        "One-bit recovery",
        "S. Qiu, X. Wei and Z. Yang, Robust One-Bit Recovery via ReLU Generative Networks: "
        "Improved Statistical Rate and Global Landscape Analysis (the short version)",
    ),
}

# In reading order.
_MODULES = [
    "netpgd_lemma1",
    "netpgd_corollary1",
    "netpgd_corollary2",
    "netpgd_lemma2",
    "netpgd_theorem1",
    "netpgd_theorem2",
    "netpgd_experiments",
    "onebit_angles",
    "onebit_wdc",
    "onebit_gradient",
    "onebit_theorem21",
    "onebit_dither",
    "onebit_hypotheses",
    "onebit_theorem22",
    "onebit_theorem23",
]


def catalogue() -> list[Claim]:
    modules = [import_module(f"{__name__}.{name}") for name in _MODULES]
    return [
        value for module in modules for value in vars(module).values() if isinstance(value, Claim)
    ]


def select(claims: Sequence[Claim], patterns: Sequence[str]) -> list[Claim]:
    """The claims that the patterns name, all of them if there are none.

    A pattern is an id, a glob such as "netpgd.lemma1*", or a group such as "onebit.wdc".
    """
    from difflib import get_close_matches
    from fnmatch import filter as glob

    ids, chosen = [claim.id for claim in claims], set()
    for pattern in patterns or ["*"]:
        if not (matches := glob(ids, pattern) or glob(ids, f"{pattern}.*")):
            near = get_close_matches(pattern, ids, 1)
            hint = f"did you mean {near[0]}?" if near else "`priorcheck list` shows the ids"
            raise ValueError(f"no claim matches {pattern!r}; {hint}")
        chosen.update(matches)
    return [claim for claim in claims if claim.id in chosen]
