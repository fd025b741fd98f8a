"""Gives every result its form for a notebook, which the layers below `reports` cannot import."""

import sys
from typing import Any


def _html(result: Any) -> str:
    from priorcheck.reports.notebook import html

    return html(result)


def add_html_forms() -> None:
    """To each dataclass that is loaded, so a new result needs no code for it."""
    for name, module in list(sys.modules.items()):
        for item in list(vars(module).values()) if name.startswith("priorcheck.empirical.") else ():
            if (
                isinstance(item, type)
                and item.__module__ == name
                and "__dataclass_fields__" in vars(item)
            ):
                item._repr_html_ = getattr(item, "_repr_html_", _html)  # type: ignore[attr-defined]
