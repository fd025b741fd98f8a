"""Which code is the user's, and so is followed, and which is a library's."""

import sys
import sysconfig

_LIBRARY_FOLDERS = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_CLIENTS: set[str] = set()


def count_as_users(package: str) -> None:
    """For an installed package whose functions state claims, and so are followed as a user's are."""
    _CLIENTS.add(package + ".")


def is_users(module: str | None) -> bool:
    """Whether code from this module states the claim, and is no library that it calls."""
    if not isinstance(module, str | None):  # the type of Cython 3.1's functions, as in NumPy 2.3
        return False
    if f"{module}.".startswith(tuple(_CLIENTS)):
        return True
    if (module or "").split(".")[0] == "priorcheck":
        return False
    found = sys.modules.get(module or "")
    if found is None or module == "__main__":
        return True
    path = getattr(found, "__file__", None)
    return bool(path) and not path.startswith(_LIBRARY_FOLDERS) and "-packages" not in path  # type: ignore[union-attr, operator]
