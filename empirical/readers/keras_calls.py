"""What each layer of a Keras model is called on, and whether its config says all that it does."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from priorcheck.empirical.priors.tracing.tensors import Unmodelled

Config = dict[str, Any]

MODELS = ("Sequential", "Functional", "Model")  # a subclass may have a `call` of its own


def is_official(module: object) -> bool:
    return str(module).partition(".")[0] in ("keras", "tf_keras", "tensorflow")


def _is_array(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and all(map(_is_array, value))
    return isinstance(value, int | float)


def leaves(value: Any) -> Iterator[Any]:
    """The layers that a structure names, and its constants. Keras takes a dict by sorted key."""
    if isinstance(value, dict) and value.get("class_name") == "__keras_tensor__":
        value = value["config"]["keras_history"]
    if isinstance(value, list) and value and isinstance(value[0], str):
        yield value[0] if not value[2] else f"{value[0]}[{value[2]}]"
    elif _is_array(value):
        yield np.array(value, float)
    elif isinstance(value, list | dict):
        for item in map(value.get, sorted(value)) if isinstance(value, dict) else value:
            yield from leaves(item)


def _is_dict(value: Any) -> bool:
    """Whether the user wrote it as one: tensors, arrays and tuples are saved as dicts too."""
    return isinstance(value, dict) and "class_name" not in value


def operands(entry: Config) -> list[Any]:
    """For a nested model they are in the order of its inputs, which a dict gives by key or name."""
    given, inputs = entry["inbound_nodes"][0], entry["config"].get("input_layers")
    if isinstance(given, dict) and given.keys() == {"args", "kwargs"}:  # since Keras 3
        named = [x for k, x in given["kwargs"].items() if not re.fullmatch(r"training|\w*mask", k)]
        given = [*given["args"], *named]
        given = given[0] if "trainable" in entry["config"] else given  # a layer, or an operation
    if _is_dict(given) and inputs:
        given = [given.get(key) for key in (sorted(inputs) if _is_dict(inputs) else leaves(inputs))]
    return [*leaves(given)]


def outputs(model: Config) -> list[str]:
    return [*leaves(model.get("output_layers", []))] or [model["layers"][-1]["config"]["name"]]


def admitted(entry: Config, x: Any = None) -> Any:
    """Passes x on, if the layer or nested model does what its class and config say."""
    kind, config, calls = entry["class_name"], entry["config"], entry.get("inbound_nodes", [])
    official = is_official(entry.get("module", "keras"))  # .h5 records no module
    if not official or ("layers" in config and kind not in MODELS):
        raise Unmodelled(f"a layer of your own class {kind}")
    if len(calls) > 1:
        raise Unmodelled("a layer applied more than once")
    trains = re.search(r"'class_name': '\w*(Dropout|Noise|BatchNorm)", str(entry))
    if trains and re.search(r"'training': (?!False|None|0\b)", str(calls)):
        raise Unmodelled(f"a {kind} called in training mode")
    if whole := re.search(r"'(u?int\d+|bool)'", str([config.get("dtype")])):
        raise Unmodelled(f"a {kind} in {whole[1]}")
    return x
