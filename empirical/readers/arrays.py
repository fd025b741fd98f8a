"""Files as named arrays, each format through its own library."""

import math
import zipfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from priorcheck.empirical.readers.limits import FilePath, Refusal, check_size, reading
from priorcheck.empirical.readers.tables import read_table
from priorcheck.empirical.runtime import Array, real_array
from priorcheck.empirical.runtime.extras import require

Arrays = dict[str, np.ndarray]


def _check_archive(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()))


def _numpy(path: Path) -> Arrays:
    _check_archive(path)
    # Mapping first checks the header's shape against the file before anything is allocated.
    loaded = np.load(path, mmap_mode="r", allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return {"": np.array(loaded)}
    with loaded:
        return {name: np.asarray(loaded[name]) for name in loaded.files}


def hdf5_datasets(path: Path, root: Any) -> dict[str, Any]:
    """The datasets under an open group, by path, once their total size has been checked."""
    h5py, found = require("h5py", f"reading {path}"), dict[str, Any]()
    root.visititems(found.__setitem__)
    datasets = {name: item for name, item in found.items() if isinstance(item, h5py.Dataset)}
    if any(item.external or item.is_virtual for item in datasets.values()):
        raise Refusal(f"{path} keeps its data in other files, which are not followed")
    check_size(path, sum(item.nbytes for item in datasets.values()))
    return datasets


def _hdf5(path: Path) -> Arrays:
    with require("h5py", f"reading {path}").File(path) as file:
        return {name: np.asarray(item) for name, item in hdf5_datasets(path, file).items()}


def _matlab_hdf5(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    with require("h5py", f"reading {path}").File(path) as file:
        for name, item in hdf5_datasets(path, file).items():
            kind, name = item.attrs.get("MATLAB_class", b""), name.replace("/", ".")
            if "MATLAB_sparse" in item.parent.attrs:
                raise Refusal(
                    f"{path} has the sparse matrix {item.parent.name[1:]}; save it with full() or -v7"
                )
            if name.startswith("#") or kind == b"char" or item.attrs.get("MATLAB_empty"):
                continue
            # MATLAB stores by columns.
            if kind == b"cell":
                yield from (
                    (f"{name}{i}", file[link][()].T) for i, link in enumerate(item[()].ravel(), 1)
                )
            elif item.dtype.names == ("real", "imag"):
                yield name, (item["real"] + 1j * item["imag"]).T
            else:
                yield name, np.asarray(item).T


def _matlab_value(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    """A struct's field is s.field, and a cell W{1} is W1."""
    if hasattr(value, "_fieldnames"):
        for field in value._fieldnames:
            yield from _matlab_value(f"{name}.{field}", getattr(value, field))
    elif hasattr(value, "toarray"):
        yield name, value.toarray()
    elif isinstance(value, np.ndarray) and value.dtype == object:
        for i, item in enumerate(value.ravel("F"), 1):
            lone_struct = value.size == 1 and hasattr(item, "_fieldnames")
            yield from _matlab_value(name if lone_struct else f"{name}{i}", item)
    elif isinstance(value, np.ndarray) and value.dtype.kind != "U":
        yield name, value


def _matlab(path: Path) -> Arrays:
    from scipy.io import matlab

    if matlab.matfile_version(str(path))[0] == 2:
        return dict(_matlab_hdf5(path))
    check_size(path, sum(8 * math.prod(shape) for _, shape, _ in matlab.whosmat(path)))
    variables = matlab.loadmat(path, struct_as_record=False)
    return dict(
        pair
        for name in variables
        if name[0] != "_"
        for pair in _matlab_value(name, variables[name])
    )


def _safetensors(path: Path) -> Arrays:
    library = require("safetensors", f"reading {path}")
    require("ml_dtypes", f"reading {path}")  # teaches NumPy bfloat16
    with library.safe_open(path, "numpy") as file:
        tensors = {name: file.get_tensor(name) for name in file.offset_keys()}
    return {name: t.astype(np.float32) if t.dtype.kind == "V" else t for name, t in tensors.items()}


def _torch(path: Path) -> Arrays:
    torch = require("torch", f"reading {path}")
    _check_archive(path)

    def tensors(name: str, value: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(value, torch.Tensor):
            yield name, value
        elif isinstance(value, Mapping):
            for key, item in value.items():
                yield from tensors(f"{name}.{key}" if name else str(key), item)

    found = dict(tensors("", torch.load(path, map_location="cpu", weights_only=True)))
    check_size(path, sum(8 * tensor.numel() for tensor in found.values()))
    return {
        name: (t.double() if t.is_floating_point() else t).numpy(force=True)
        for name, t in found.items()
    }


_READERS: dict[str, Callable[[Path], Arrays]] = {
    ".npy": _numpy,
    ".npz": _numpy,
    ".mat": _matlab,
    **dict.fromkeys([".csv", ".tsv", ".txt"], lambda path: {"": read_table(path)}),
    **dict.fromkeys([".h5", ".hdf5"], _hdf5),
    ".safetensors": _safetensors,
    **dict.fromkeys([".pt", ".pth", ".ckpt"], _torch),
}


def read_arrays(path: FilePath) -> Arrays:
    """Every array of a file by its name. The only array of a .npy or .csv file is named ""."""
    path = Path(path)
    with reading(path):
        if (reader := _READERS.get(path.suffix.lower())) is None:
            raise Refusal(f"cannot read arrays from {path}; the formats are {' '.join(_READERS)}")
        return reader(path)


def listing(arrays: Mapping[str, np.ndarray], most: int = 12) -> str:
    names = [f"{name} {array.shape}".strip() for name, array in arrays.items()]
    return (
        ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
        or "nothing"
    )


def load_matrix(path: FilePath, key: str | None = None) -> Array:
    """The matrix in a file. Where the file holds several, `key` names one.

    >>> np.savez("matrices.npz", A=np.eye(2), B=np.ones((3, 2)))
    >>> pc.load_matrix("matrices.npz", key="B").shape
    (3, 2)
    """
    arrays = read_arrays(path)
    if key is None:
        # MATLAB gives scalars and vectors two axes too.
        names = [name for name, array in arrays.items() if array.ndim == 2 and min(array.shape) > 1]
        if len(names := names or list(arrays)) != 1:
            raise ValueError(f"{path} holds {listing(arrays)}; name one matrix with --key or key=")
        key = names[0]
    if key not in arrays:
        raise ValueError(f"{path} has no array {key!r}; it holds {listing(arrays)}")
    return real_array(f"{key} in {path}" if key else str(path), arrays[key], 2)


def load_named(path: Path, key: str | None, usual: str, option: str = "") -> np.ndarray:
    """The array that `key` names, or else the file's only one, or else the one of the `usual` name."""
    arrays = read_arrays(path)
    key = key or (next(iter(arrays)) if len(arrays) == 1 else usual)
    if key not in arrays:
        advice = f"; name one of {list(arrays)} with {option}" if option else ", and not just one"
        raise ValueError(f"{path} has no array {key!r}{advice}")
    return arrays[key]
