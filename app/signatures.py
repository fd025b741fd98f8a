"""Signatures that `help()` shows on short lines. Editors read the types from the source."""

import inspect
import textwrap
from typing import Any


class _Short(inspect.Signature):
    def __str__(self) -> str:
        bare = [p.replace(annotation=p.empty) for p in self.parameters.values()]
        return "\n    ".join(textwrap.wrap(str(inspect.Signature(bare)), 72))


def readable(item: Any) -> Any:
    """A function, or a class with its methods."""
    for owner in item.__mro__[:-1] if inspect.isclass(item) else ():
        for member in vars(owner).values():
            readable(getattr(member, "__func__", member))
    if inspect.isfunction(item):
        item.__signature__ = _Short(list(inspect.signature(item).parameters.values()))  # type: ignore[attr-defined]
    return item
