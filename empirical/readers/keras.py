"""Keras HDF5 files: whole models, Keras 2 weights, and Keras 3's .weights.h5."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from priorcheck.empirical.priors import Generator
from priorcheck.empirical.readers.arrays import Arrays, hdf5_datasets
from priorcheck.empirical.readers.graphs import Node, trace
from priorcheck.empirical.readers.layers import Layer, generator, unmodelled
from priorcheck.empirical.readers.weights import choose_layers, find_layers
from priorcheck.empirical.runtime.extras import require

_INERT = ("InputLayer", "Dropout", "GaussianNoise", "Flatten", "Reshape", "Identity")
# In a file of weights, the default name of a layer without any is all that shows it.
_TELLING = re.compile(
    r"(leaky_re_lu|elu|softmax|add|subtract|multiply|concatenate|lambda|rescaling)(_\d+)?"
)


def _names(group: Any, attribute: str) -> list[str]:
    return [
        name.decode() if isinstance(name, bytes) else str(name)
        for name in group.attrs.get(attribute, [])
    ]


def _listed_weights(root: Any) -> tuple[Arrays, list[str]]:
    """Arrays named model.layer.kernel, in the network's order, and the layers that have none."""
    arrays, weightless = {}, []
    for top in _names(root, "layer_names"):
        if not (names := _names(root[top], "weight_names")):
            weightless.append(top)
        for name in names:
            *scopes, kind = name.partition(":")[0].split("/")
            own = not scopes or re.fullmatch(rf"{re.escape(top)}(_\d+)?", scopes[-1])
            arrays[f"{top}.{kind}" if own else f"{top}.{scopes[-1]}.{kind}"] = np.asarray(
                root[top][name]
            )
    return arrays, weightless


def _numbered_weights(root: Any, datasets: dict[str, Any]) -> tuple[Arrays, list[str]]:
    """The same for Keras 3, which names a layer by its class and numbers its variables."""
    groups: list[str] = []
    root.visit(groups.append)
    arrays = {}
    for path, item in datasets.items():
        *scopes, last = [part for part in path.split("/") if part not in ("layers", "vars")]
        if "/vars/" in path and scopes and re.fullmatch(r"dense(_\d+)?", scopes[-1]):
            last = {"0": "kernel", "1": "bias"}.get(last, last)
        arrays[".".join([*scopes, last])] = np.asarray(item)
    return arrays, [group.removeprefix("layers/").replace("/layers/", ".") for group in groups]


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _activation(value: Any) -> str:
    plain = isinstance(value, str) and value in ("linear", "relu", "sigmoid", "tanh")
    return (
        value
        if plain
        else f"the activation {value if isinstance(value, str) else value.get('class_name')}"
    )


def _nodes(model: Any, prefix: str, inputs: list[str], dense: dict[str, Layer]) -> Iterator[Node]:
    entries = model if isinstance(model, list) else model["layers"]
    siblings = {entry["config"]["name"] for entry in entries}
    previous = inputs
    for entry in entries:
        kind, config = entry["class_name"], entry["config"]
        name = prefix + config["name"]
        if "inbound_nodes" in entry:
            previous = [
                prefix + s for s in _strings(entry["inbound_nodes"][:1]) if s in siblings
            ] or inputs
        if len(entry.get("inbound_nodes", [])) > 1 and "layers" not in config:
            raise unmodelled(name, "applied more than once")
        if "layers" in config:
            yield from _nodes(config, f"{name}.", previous, dense)
            ends = list(_strings(config.get("output_layers", []))) or [
                config["layers"][-1]["config"]["name"]
            ]
            yield Node(name, "linear", [f"{name}.{end}" for end in ends])
        elif kind == "Dense":
            parts = name.split(".")
            layer = dense.get(name) or dense[f"{parts[0]}.{parts[-1]}"]
            yield Node(f"{name}.kernel", "dense", previous, layer)
            yield Node(name, _activation(config["activation"]), [f"{name}.kernel"])
        elif kind == "Activation":
            yield Node(name, _activation(config["activation"]), previous)
        elif (
            kind == "ReLU"
            and config.get("max_value") is None
            and not (config.get("negative_slope") or config.get("threshold"))
        ):
            yield Node(name, "relu", previous)
        else:
            yield Node(name, "linear" if kind in _INERT else f"a layer of class {kind}", previous)
        previous = [name]


def read_keras(path: Path, wanted: Sequence[str] | None, output: str | None) -> Generator:
    with require("h5py", f"reading {path}").File(path) as file:
        root, config = file.get("model_weights", file), file.attrs.get("model_config")
        datasets, listed = hdf5_datasets(path, root), "layer_names" in root.attrs
        arrays, weightless = _listed_weights(root) if listed else _numbered_weights(root, datasets)
    if config is not None:
        dense = {layer.name: layer for layer in find_layers(arrays)[0]}
        return trace(list(_nodes(json.loads(config)["config"], "", [], dense)), wanted, output)
    layers = choose_layers(arrays, wanted, stored_in_order=listed)
    parents = {layer.name.rpartition(".")[0] for layer in layers}
    for parent, _, name in (full.rpartition(".") for full in weightless):
        # A VAE's sampling layer lies before the decoder that was asked for.
        if parent in parents and _TELLING.fullmatch(name) and not (wanted and "lambda" in name):
            raise unmodelled(name, "by its name neither a dense layer nor a ReLU")
    return generator(layers, output)
