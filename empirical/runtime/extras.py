"""Optional libraries."""

from importlib import import_module
from typing import Any


def require(module: str, purpose: str, package: str = "") -> Any:
    """The module, or an error with the command that installs it."""
    try:
        return import_module(module)
    except ImportError:
        package = package or module.partition(".")[0]
        raise ValueError(f"{purpose} needs {package}: run `pip install {package}`") from None
