"""Numba's `njit`, for installs where it may have nowhere to keep what it compiles."""

from collections.abc import Callable
from typing import Any

import numba


def njit(**options: Any) -> Callable[[Any], Any]:
    def decorate(function: Any) -> Any:
        try:
            return numba.njit(**options)(function)
        except RuntimeError:  # Numba can write neither beside the file nor in the user's home
            return numba.njit(**options | {"cache": False})(function)

    return decorate
