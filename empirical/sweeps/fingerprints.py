"""Telling whether a user's function is still the one whose trials a folder holds.

Hashes of source files tell most of it. They miss what only memory holds: a notebook's functions,
closures, a partial's arguments, and settings from the command line. So those are hashed too.
"""

import contextlib
import dis
import hashlib
import os
import random
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any, NamedTuple

import joblib
import numpy as np

from priorcheck.empirical.sweeps import inputs, sources

# Wrappers that hold nothing but the function, and a cache.
_WRAPPERS = ("functools._lru", "numba.", "jax", "builtins.staticmethod", "builtins.classmethod")
# Each process seeds these anew, and objects such as `scipy.stats.norm` hold one.
_UNSEEDED = {id(getattr(draw, "__self__", None)) for draw in (np.random.normal, random.gauss)}


class Fingerprint(NamedTuple):
    files: dict[str, str]
    state: str  # of the functions and values in memory
    named: list[str]  # the data files that those name


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


class _Walk:
    """Hashes all that a value refers to, short of libraries, and notes where its code is from."""

    def __init__(self, function: Any) -> None:
        inner = getattr(function, "func", function)
        self.home = getattr(inner, "__globals__", {})  # even if it is installed
        self.scripts: set[Path] = set()
        self.imports: set[str] = set()
        self.computed = False
        self.texts: set[str] = set()
        self.caches: list[Any] = []

    def _attributes(self, value: Any, names: set[str], depth: int = 4) -> Any:
        """What `helper.POWER` is now, which need not be what its file says."""
        if type(value).__name__ == "lazy_import":  # from Python 3.15, until its first use
            value = value.resolve()
        if not (depth and isinstance(value, ModuleType) and sources.is_own(vars(value))):
            return value
        used = sorted(names & vars(value).keys())
        return [
            value,
            {name: self._attributes(vars(value)[name], names, depth - 1) for name in used},
        ]

    def _note(self, namespace: dict[str, Any]) -> None:
        self.imports.add(namespace.get("__package__") or "")
        if file := namespace.get("__file__"):
            self.scripts.add(Path(file))

    def _imported(self, name: str, scope: dict[str, Any], members: Any, level: int) -> Any:
        """A module of the user's that a function imports. What is loaded may predate its file."""
        if level or any(sources.files_of(name)):
            self.imports.add("" if level else name)
            with contextlib.suppress(Exception, SystemExit):  # the trial will report it
                return __import__(name, scope, None, members, level)
        return None

    def _function(self, function: FunctionType) -> list[Any]:
        cells = []
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # not assigned yet
                cells.append(cell.cell_contents)
        scope = function.__globals__
        if not (scope is self.home or sources.is_own(scope)):  # it may still wrap one of the user's
            return [function.__module__, function.__qualname__, cells]
        codes = list(_codes(function.__code__))
        steps = [
            step
            for code in codes
            for step in dis.get_instructions(code)
            if step.opname != "EXTENDED_ARG"
        ]
        names = {name for code in codes for name in code.co_names}
        read = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        if read & {"globals", "eval"}:
            read = {name for name in scope if not name.startswith("__")}
        values = {name: scope[name] for name in sorted(read & scope.keys())}
        if names & {"environ", "getenv"}:
            texts = [x for code in codes for x in code.co_consts if isinstance(x, str)]
            cells += [os.environ.get(text) for text in texts if text.isidentifier()]
        loaded = [
            self._imported(step.argval, scope, steps[i - 1].argval, steps[i - 2].argval)
            for i, step in enumerate(steps)
            if step.opname == "IMPORT_NAME"
        ]
        self._note(scope)
        self.computed |= "__file__" not in scope and bool(names & sources.LOADERS)
        return [
            *(function.__code__, function.__defaults__, function.__kwdefaults__, vars(function)),
            *(self._attributes(x, names) for x in [*values.values(), *cells, *loaded]),
        ]

    def _parts(self, value: Any) -> list[Any]:
        if id(value) in _UNSEEDED:
            return []
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, CodeType):
            return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
        if isinstance(value, ModuleType):
            self.imports.add(value.__name__)
            return [value.__name__]
        if isinstance(value, type):
            home = sys.modules.get(value.__module__)
            if home and not sources.is_own(vars(home)):
                return [value.__module__, value.__qualname__]
            self._note(vars(home) if home else {})
            members = {k: x for k, x in vars(value).items() if k[:2] != "__" or callable(x)}
            members.pop("__annotate_func__", None)  # from Python 3.14; it holds the line number
            return [value.__qualname__, value.__bases__, members]
        if isinstance(value, PurePath):
            self.texts.add(str(value))
        if isinstance(value, property):
            return [value.fget]
        if type(value) in (list, tuple):
            return list(value)
        if type(value) in (dict, MappingProxyType):
            return [x for item in value.items() for x in item]
        if type(value) in (set, frozenset):  # their order differs from one process to the next
            return sorted(map(self.digest, value))
        if type(value) is np.ndarray and not value.dtype.hasobject:
            return [joblib.hash(value)]
        try:
            if hasattr(type(value), "__dlpack__") and not isinstance(value, np.ndarray):
                return [str(value.dtype), np.array(value.tolist())]  # a tensor's pickle varies
            kind = f"{type(value).__module__}.{type(value).__name__}"
            if kind.startswith(_WRAPPERS) and hasattr(value, "__wrapped__"):
                self.caches += [value] if hasattr(value, "cache_clear") else []
                return [value.__wrapped__]
            reduced = value.__reduce_ex__(4)
            return [*reduced[:3], *(list(items or ()) for items in reduced[3:5])]
        except Exception:  # it cannot be pickled, like a lock or an open file
            with contextlib.suppress(Exception):
                file = getattr(value, "file", value)  # of an HDF5 dataset
                if "r" in file.mode:
                    self.texts.add(os.fsdecode(getattr(file, "filename", file.name)))
            return [re.sub("0x[0-9a-fA-F]+", "", repr(value))]

    def digest(self, root: Any) -> str:
        total, pending, seen = hashlib.sha256(), [root], dict[int, tuple[int, Any]]()
        while pending:
            value = pending.pop()
            if type(value) in (type(None), bool, int, float, complex, str, bytes):
                text = hex(value) if type(value) is int else repr(value)
                if type(value) is str:
                    self.texts.add(value)
            elif id(value) in seen:
                text = f"#{seen[id(value)][0]}"
            else:
                if not isinstance(value, tuple | frozenset | CodeType):  # the compiler shares these
                    seen[id(value)] = len(seen), value
                pending += (parts := self._parts(value))
                text = f"{type(value).__name__}:{len(parts)}"
            total.update(f"{text},".encode())
        return total.hexdigest()


def state_of(function: Any) -> str:
    return _Walk(function).digest(function)


def fingerprint(function: Any, texts: Iterable[str] = ()) -> Fingerprint:
    """`texts` are its arguments. Its caches are emptied, so that it reads its files again."""
    walk = _Walk(function)
    state = walk.digest(function)
    for cached in walk.caches:
        cached.cache_clear()
    home = os.path.dirname(walk.home.get("__file__") or "")
    files = sources.hashes(walk.scripts, walk.imports, walk.computed)
    return Fingerprint(files, state, inputs.named_files({*walk.texts, *texts}, home))
