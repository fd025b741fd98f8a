"""Reading users' arrays. A reader never guesses, and never unpickles."""

import os
import re
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from priorcheck.empirical.priors import Decoder, Generator, Prior
from priorcheck.theory.arguments import Array, real_array

FilePath = str | os.PathLike[str]

MAX_BYTES = 4 << 30


def read_arrays(path: FilePath) -> dict[str, np.ndarray]:
    """Every array of a .npz file by its name, or the one of a .npy file under ""."""
    path = Path(path)
    if path.suffix.lower() not in (".npy", ".npz"):
        raise ValueError(f"{path} is not a .npy or .npz file")
    if not path.is_file():
        raise ValueError(f"no such file: {path}")
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            size, arrays = loaded.nbytes, {"": loaded}
        else:
            with loaded:
                size = sum(member.file_size for member in loaded.zip.infolist())
                arrays = dict(loaded) if size <= MAX_BYTES else {}
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        cause = (
            "it is not in NumPy's format, or holds Python objects"
            if "pickle" in str(error)
            else error
        )
        raise ValueError(f"cannot read {path}: {cause}") from None
    if size > MAX_BYTES:
        raise ValueError(f"{path} holds {size:,} bytes of arrays; the limit is {MAX_BYTES:,}")
    return arrays


def _listing(arrays: Mapping[str, np.ndarray]) -> str:
    return ", ".join(f"{name} {np.shape(array)}" for name, array in arrays.items()) or "nothing"


def load_matrix(path: FilePath, key: str | None = None) -> Array:
    """The matrix in a file. Where the file holds several, `key` names one."""
    arrays = read_arrays(path)
    if key is None:
        names = list(arrays) if len(arrays) == 1 else [n for n in arrays if np.ndim(arrays[n]) == 2]
        if len(names) != 1:
            raise ValueError(f"{path} holds {_listing(arrays)}; name one matrix with --key or key=")
        key = names[0]
    if key not in arrays:
        raise ValueError(f"{path} has no array {key!r}; it holds {_listing(arrays)}")
    return real_array(f"{key} in {path}" if key else str(path), arrays[key], 2).copy()


def _numbered(arrays: Mapping[str, np.ndarray], letter: str) -> dict[int, np.ndarray]:
    return {
        int(name[1:]): arrays[name]
        for name in arrays
        if re.fullmatch(rf"{letter}(0|[1-9]\d*)", name)
    }


def _in_order(arrays: Mapping[str, np.ndarray], letter: str) -> list[np.ndarray]:
    found = _numbered(arrays, letter)
    if sorted(found) != list(range(1, len(found) + 1)):
        raise ValueError(f"the arrays {letter}1, {letter}2, … must be numbered from 1 with no gaps")
    return [found[number] for number in sorted(found)]


def load_prior(
    path: FilePath, widths: Sequence[int] | None = None, output: str | None = None
) -> tuple[Prior, list[Array] | Array | None]:
    """The prior in a .npz file, and its point if the file has one; docs/files.md names the arrays."""
    arrays = read_arrays(path)
    weights = [real_array(f"W{i}", matrix, 2) for i, matrix in enumerate(_in_order(arrays, "W"), 1)]
    if "Z" in arrays:
        upsamplers = _in_order(arrays, "U") or ([arrays["U"]] if "U" in arrays else [])
        if not upsamplers:
            raise ValueError(f"{path} has a latent Z but no upsampler U1")
        if not (widths := widths or [matrix.shape[1] for matrix in weights[:-1]]):
            raise ValueError(
                f"{path} has no weights W1, W2, … to tell the widths from; give --widths"
            )
        return Decoder.plain(arrays["Z"], widths, upsamplers), weights or None
    if not weights:
        raise ValueError(f"{path} holds {_listing(arrays)}; a prior needs Z and U1, or W1, W2, …")
    biases = _numbered(arrays, "b")
    if stray := sorted(set(biases) - set(range(1, len(weights) + 1))):
        raise ValueError(f"{path} has a bias b{stray[0]} but no layer W{stray[0]}")
    if output is None:
        raise ValueError(
            f"{path} does not record the last activation; give --output relu, linear, sigmoid or tanh"
        )
    return Generator(weights, [biases.get(i + 1) for i in range(len(weights))], output), arrays.get(
        "x"
    )
