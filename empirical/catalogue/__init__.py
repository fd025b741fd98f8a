"""Papers' statements as claims, a folder for each paper. None of them holds its own verdict.

A folder's `__init__` gives its `PAPER`, and the `ORDER` in which to read its modules.
"""

import pkgutil
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from priorcheck.empirical.engine.claims import Claim
from priorcheck.empirical.engine.papers import Paper
from priorcheck.empirical.engine.reals.users import count_as_users

count_as_users(__name__)


def _folders() -> list[ModuleType]:
    names = [x.name for x in pkgutil.iter_modules(__path__) if x.ispkg and x.name != "shared"]
    return [import_module(f"{__name__}.{name}") for name in names]


def papers() -> list[Paper]:
    return [folder.PAPER for folder in _folders()]


def catalogue() -> list[Claim]:
    claims = []
    for folder in _folders():
        for name in [*folder.ORDER, *(m.name for m in pkgutil.iter_modules(folder.__path__))]:
            module = import_module(f"{folder.__name__}.{name}")
            claims += [value for value in vars(module).values() if isinstance(value, Claim)]
    return list(dict.fromkeys(claims))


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
