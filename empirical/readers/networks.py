"""Generators and decoders from files. docs/files.md gives the rules."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np

from priorcheck.empirical.priors import Decoder, Generator, Prior
from priorcheck.empirical.priors.tracing.chains import Chain
from priorcheck.empirical.readers import keras
from priorcheck.empirical.readers.arrays import Arrays, read_arrays
from priorcheck.empirical.readers.keras_files import read_saved
from priorcheck.empirical.readers.limits import FilePath, Refusal, reading
from priorcheck.empirical.readers.onnx import read_onnx
from priorcheck.empirical.readers.weights import choose_layers, find_layers, generator
from priorcheck.empirical.runtime import Array, real_array
from priorcheck.empirical.runtime.progress import shown
from priorcheck.kernels.activations import LeakyRelu, Named, activation

_MODELS = (".onnx", ".h5", ".hdf5", ".keras")


def holds_network(path: FilePath) -> bool:
    if Path(path).suffix.lower() in _MODELS:
        return True
    arrays = read_arrays(path)
    return "Z" in arrays or bool(find_layers(arrays)[0]) or any(".weight" in x for x in arrays)


def _recorded(found: Chain, output: str | None, hidden: str | None) -> Generator:
    """What the user says of the activations must agree with the graph."""
    network = Generator.of_layers(*found)
    claims = [("the last activation", network.output, output)]
    between = hidden.split(",") if hidden else [""]
    between *= len(network.hidden) if len(between) == 1 else 1
    if len(between) != len(network.hidden):
        raise Refusal(f"it records {len(network.hidden)} hidden activations, not {len(between)}")
    claims += [
        ("a hidden activation", a, b.strip()) for a, b in zip(network.hidden, between, strict=True)
    ]
    for which, name, said in claims:
        ours, theirs = activation(name), activation(said or name)
        if ours.name != theirs.name or not np.allclose(astuple(ours), astuple(theirs)):
            raise Refusal(f"it records that {which} is {name}, not {said}")
    return network


def _name(given: Named | None) -> str | None:
    return given if given is None or isinstance(given, str) else str(activation(given))


def _slope(*said: str | None) -> float | None:
    """That of the leaky ReLUs among these activations, if they have one and the same."""
    named = [activation(x.strip()) for x in ",".join(filter(None, said)).split(",") if x]
    slopes = {x.leak for x in named if isinstance(x, LeakyRelu)}
    return slopes.pop() if len(slopes) == 1 else None


@shown("Reading the network")
def load_generator(
    path: FilePath,
    layers: str | Sequence[str] | None = None,
    output: Named | None = None,
    hidden: Named | None = None,
) -> Generator:
    """The network in an ONNX, Keras, PyTorch, .safetensors, .npz or .mat file.

    `layers` names the layers in order, or their group such as "decoder", where the file holds more
    than one network. A file of weights alone gives dense layers, and needs their activations:
    `output` for the last and `hidden` for the rest, such as "relu" or "leaky_relu:0.2". Only the
    layout W1, W2, … is taken to have ReLUs between.

    >>> np.savez("network.npz", W1=np.ones((5, 2)), W2=np.ones((9, 5)))
    >>> pc.load_generator("network.npz", output="sigmoid")
    Generator(2 → 5 → 9, output='sigmoid')
    """
    output, hidden = map(_name, (output, hidden))
    path, wanted = Path(path), layers.split(",") if isinstance(layers, str) else layers
    with reading(path):
        try:
            if path.suffix.lower() == ".onnx":
                return _recorded(read_onnx(path, wanted), output, hidden)
            if path.suffix.lower() not in _MODELS:
                return generator(choose_layers(read_arrays(path), wanted), output, hidden)
            if (saved := read_saved(path)).config:
                found = keras.whole_model(saved, wanted, _slope(output, hidden))
                return _recorded(found, output, hidden)
            return keras.weights_alone(saved, wanted, output, hidden)
        except ValueError as error:
            raise Refusal(str(error) if str(path) in str(error) else f"{path}: {error}") from error


def _numbered(arrays: Arrays, letter: str) -> list[Array]:
    names = {name for name in arrays if name[:1] == letter and name[1:].isdigit()}
    expected = [f"{letter}{i}" for i in range(1, len(names) + 1)]
    if names != set(expected):
        raise ValueError(f"the arrays {letter}1, {letter}2, … must be numbered from 1 with no gaps")
    return [real_array(name, arrays[name], 2) for name in expected]


@shown("Reading the network")
def load_prior(
    path: FilePath,
    widths: Sequence[int] | None = None,
    output: str | None = None,
    layers: str | Sequence[str] | None = None,
    hidden: str | None = None,
) -> tuple[Prior, list[Array] | Array | None]:
    """The decoder or generator in a file, and its point if the file has one."""
    arrays = read_arrays(path) if Path(path).suffix.lower() in (".npz", ".mat") else {}
    if "Z" not in arrays:
        point = np.ravel(arrays["x"]) if "x" in arrays else None
        return load_generator(path, layers, output, hidden), point
    weights = _numbered(arrays, "W")
    if not (upsamplers := _numbered(arrays, "U") or ([arrays["U"]] if "U" in arrays else [])):
        raise ValueError(f"{path} has a latent Z but no upsampler U1")
    if not (widths := widths or [matrix.shape[1] for matrix in weights[:-1]]):
        raise ValueError(f"{path} has no weights W1, W2, … to tell the widths from; give --widths")
    return Decoder.plain(arrays["Z"], widths, upsamplers), weights or None
