"""Generators and decoders from files. docs/files.md gives the rules."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from priorcheck.empirical.priors import Decoder, Generator, Prior
from priorcheck.empirical.readers.arrays import Arrays, read_arrays
from priorcheck.empirical.readers.graphs import trace
from priorcheck.empirical.readers.keras import read_keras
from priorcheck.empirical.readers.layers import generator
from priorcheck.empirical.readers.limits import FilePath, Refusal, reading
from priorcheck.empirical.readers.onnx import read_graph
from priorcheck.empirical.readers.weights import choose_layers, find_layers
from priorcheck.empirical.runtime import Array, real_array

_MODELS = (".onnx", ".h5", ".hdf5")


def holds_network(path: FilePath) -> bool:
    if Path(path).suffix.lower() in _MODELS:
        return True
    arrays = read_arrays(path)
    return "Z" in arrays or bool(find_layers(arrays)[0])


def load_generator(
    path: FilePath, layers: str | Sequence[str] | None = None, output: str | None = None
) -> Generator:
    """The dense ReLU network in a .npz, .mat, .safetensors, PyTorch, Keras .h5 or ONNX file.

    `layers` names the layers in order, or their group such as "decoder", where the file holds more
    than one network. `output` is the last activation, where the file does not record it.

    >>> np.savez("network.npz", W1=np.ones((5, 2)), W2=np.ones((9, 5)))
    >>> pc.load_generator("network.npz", output="sigmoid")
    Generator(2 → 5 → 9, output='sigmoid')
    """
    path, wanted = Path(path), layers.split(",") if isinstance(layers, str) else layers
    with reading(path):
        try:
            if path.suffix.lower() == ".onnx":
                return trace(read_graph(path), wanted, output)
            if path.suffix.lower() in _MODELS:
                return read_keras(path, wanted, output)
            return generator(choose_layers(read_arrays(path), wanted), output)
        except ValueError as error:
            raise Refusal(str(error) if str(path) in str(error) else f"{path}: {error}") from error


def _numbered(arrays: Arrays, letter: str) -> list[Array]:
    names = {name for name in arrays if name[:1] == letter and name[1:].isdigit()}
    expected = [f"{letter}{i}" for i in range(1, len(names) + 1)]
    if names != set(expected):
        raise ValueError(f"the arrays {letter}1, {letter}2, … must be numbered from 1 with no gaps")
    return [real_array(name, arrays[name], 2) for name in expected]


def load_prior(
    path: FilePath,
    widths: Sequence[int] | None = None,
    output: str | None = None,
    layers: str | Sequence[str] | None = None,
) -> tuple[Prior, list[Array] | Array | None]:
    """The decoder or generator in a file, and its point if the file has one."""
    arrays = read_arrays(path) if Path(path).suffix.lower() in (".npz", ".mat") else {}
    if "Z" not in arrays:
        return load_generator(path, layers, output), np.ravel(
            arrays["x"]
        ) if "x" in arrays else None
    weights = _numbered(arrays, "W")
    if not (upsamplers := _numbered(arrays, "U") or ([arrays["U"]] if "U" in arrays else [])):
        raise ValueError(f"{path} has a latent Z but no upsampler U1")
    if not (widths := widths or [matrix.shape[1] for matrix in weights[:-1]]):
        raise ValueError(f"{path} has no weights W1, W2, … to tell the widths from; give --widths")
    return Decoder.plain(arrays["Z"], widths, upsamplers), weights or None
