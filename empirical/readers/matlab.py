"""MATLAB's files as named entries: a struct's field is s.field, and a cell W{1} is W1."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from scipy import sparse
from scipy.io import matlab

from priorcheck.empirical.readers.hdf5 import hdf5_datasets
from priorcheck.empirical.readers.limits import Refusal, check_size
from priorcheck.empirical.runtime.extras import require

Named = Iterator[tuple[str, Any]]

_READ = {"", "double", "single", "logical", "cell", "struct", "char", "canonical empty"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
_COMPRESSED = 15  # the tag of a variable in a v5 file


@dataclass(frozen=True)
class MatlabObject:
    """A table, say. What the file has under its name is a handle, not its numbers."""

    kind: str

    def __str__(self) -> str:
        return f"(a MATLAB {self.kind})"


def _cell(name: str, i: int) -> str:
    return f"{name}_{i}" if name[-1].isdigit() else f"{name}{i}"


def _numbers(dataset: Any) -> np.ndarray:
    array = np.asarray(dataset)
    return array["real"] + 1j * array["imag"] if array.dtype.names == ("real", "imag") else array


def _from_hdf5(name: str, item: Any) -> Named:
    kind = np.asarray(item.attrs.get("MATLAB_class", "")).astype(str).item()
    if kind not in _READ or "MATLAB_object_decode" in item.attrs:
        yield name, MatlabObject(kind)
    elif "MATLAB_sparse" in item.attrs:
        starts = item["jc"][()]
        data, rows = (_numbers(item.get(x, []))[: starts[-1]] for x in ("data", "ir"))
        shape = int(item.attrs["MATLAB_sparse"]), len(starts) - 1
        yield name, sparse.csc_array((data, rows, starts), shape)
    elif kind == "char" or item.attrs.get("MATLAB_empty"):
        return
    elif hasattr(item, "keys"):
        for field in item:
            yield from _from_hdf5(f"{name}.{field}", item[field])
    elif item.dtype == object:
        for i, link in enumerate(item[()].ravel(), 1):
            yield from _from_hdf5(_cell(name, i), item.file[link])
    else:
        yield name, _numbers(item).T  # MATLAB stores by columns


def _version_73(path: Path) -> Named:
    with require("h5py", f"reading {path}").File(path) as file:
        hdf5_datasets(path, file)
        for name in file:
            if not name.startswith("#"):
                yield from _from_hdf5(name, file[name])


def _from_scipy(name: str, value: Any) -> Named:
    if isinstance(value, matlab.MatlabOpaque):
        # SciPy calls each of these variables None, and leaves the name and class inside.
        own, _, kind = (x.decode() if isinstance(x, bytes) else "" for x in value.item(0)[:3])
        yield own or name, MatlabObject(kind or "object")
    elif isinstance(value, matlab.MatlabObject | matlab.MatlabFunction):
        yield name, MatlabObject(getattr(value, "classname", "function_handle"))
    elif isinstance(value, matlab.mat_struct):
        for field in value._fieldnames:
            yield from _from_scipy(f"{name}.{field}", getattr(value, field))
    elif isinstance(value, np.ndarray) and value.dtype == object:
        for i, item in enumerate(value.ravel("F"), 1):
            lone_struct = value.size == 1 and isinstance(item, matlab.mat_struct)
            yield from _from_scipy(name if lone_struct else _cell(name, i), item)
    elif sparse.issparse(value) or (isinstance(value, np.ndarray) and value.dtype.kind != "U"):
        yield name, value


def _unpacked_size(variable: bytes) -> int:
    """From the start of a v5 file with one variable. SciPy's `whosmat` fails on a table."""
    order: Literal["little", "big"] = "little" if variable[126:128] == b"IM" else "big"
    tag = variable[128:136]
    if int.from_bytes(tag[:4], order) == _COMPRESSED:
        tag = zlib.decompressobj().decompress(variable[136:], 8)
    return int.from_bytes(tag[4:], order)


def _version_5(path: Path) -> Named:
    with path.open("rb") as file:
        parts = [part for name, part in matlab.varmats_from_mat(file) if name]
    check_size(path, sum(_unpacked_size(part.read(4096)) for part in parts))
    for part in parts:
        yield from _variables(part)


def _variables(file: Any) -> Named:
    for name, value in matlab.loadmat(file, struct_as_record=False, spmatrix=False).items():
        if not name.startswith("_"):
            yield from _from_scipy(name, value)


def read_matlab(path: Path) -> dict[str, Any]:
    try:
        version = matlab.matfile_version(str(path))[0]
    except (ValueError, IndexError, matlab.MatReadError):
        raise Refusal(
            f"{path} is not in MATLAB's binary format; Octave writes text unless you use save -v7"
        ) from None
    entries: dict[str, Any] = {}
    for name, entry in (_variables, _version_5, _version_73)[version](path):
        if entries.setdefault(name, entry) is not entry:
            raise Refusal(f"{path} has two arrays that would both be called {name}; rename one")
    # Whole numbers are stored in as few bytes as they need.
    check_size(path, 8 * sum(getattr(entry, "size", 0) for entry in entries.values()))
    return entries
