"""Keras models, whole or as weights alone. Every layer and every variable is accounted for."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from priorcheck.empirical.priors import Generator
from priorcheck.empirical.priors.tracing.chains import Chain
from priorcheck.empirical.priors.tracing.tensors import Tensor, Unmodelled
from priorcheck.empirical.readers.arrays import Arrays
from priorcheck.empirical.readers.graphs import Step, trace
from priorcheck.empirical.readers.keras_files import Saved
from priorcheck.empirical.readers.keras_layers import OFFICIAL, Config, apply, variables_of
from priorcheck.empirical.readers.layers import Layer, undecided
from priorcheck.empirical.readers.weights import choose_layers, generator, needs_a_graph

# In a file of weights, its name is all that shows what a layer without any does.
_INERT = re.compile(
    r"(\w*input\w*|\w*dropout|drop|gaussian_noise|flatten|reshape|identity|activation|act)[_\d]*"
)
_MODELS = ("Sequential", "Functional", "Model")  # a subclass may have a `call` of its own


def _squashed(name: str) -> str:
    return re.sub(r"_\d+$|_", "", name).lower()


def _is_array(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and all(map(_is_array, value))
    return isinstance(value, int | float)


def _leaves(value: Any) -> Iterator[Any]:
    """The layers that a call names, and the constants among its arguments."""
    if isinstance(value, dict) and value.get("class_name") == "__keras_tensor__":
        value = value["config"]["keras_history"]
    if isinstance(value, list) and value and isinstance(value[0], str):
        yield value[0] if not value[2] else f"{value[0]}[{value[2]}]"
    elif isinstance(value, list) and _is_array(value):
        yield np.array(value, float)
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif type(value) in (int, float):
        yield value


def _admitted(entry: Config, x: Any = None) -> Any:
    """Passes x on, if the layer or nested model does what its class and config say."""
    kind, config, calls = entry["class_name"], entry["config"], entry.get("inbound_nodes", [])
    official = str(entry.get("module", "keras")).startswith(OFFICIAL)  # .h5 records no module
    if not official or ("layers" in config and kind not in _MODELS):
        raise Unmodelled(f"a layer of your own class {kind}")
    if len(calls) > 1:
        raise Unmodelled("a layer applied more than once")
    trains = re.search(r"'class_name': '\w*(Dropout|Noise|BatchNorm)", str(entry))
    if trains and re.search("'training': (True|1)", str(calls)):
        raise Unmodelled(f"a {kind} called in training mode")
    if whole := re.search(r"'(u?int\d+|bool)'", str([config.get("dtype")])):
        raise Unmodelled(f"a {kind} in {whole[1]}")
    return x


def _run(entry: Config, variables: Arrays, arguments: list[Any], *inputs: Tensor) -> Tensor:
    _admitted(entry)
    kind = entry["class_name"]
    expected = variables_of(kind, entry["config"])
    names = dict(zip(map(str, range(len(expected))), expected, strict=True))
    weights = {names.get(name, name): array for name, array in variables.items()}
    given, odd = iter(inputs), sorted(weights.keys() ^ set(expected))
    odd += [f"{name} in {x.dtype}" for name, x in weights.items() if x.dtype.kind != "f"]
    if odd:
        raise Unmodelled(f"a {kind} with other variables than usual ({', '.join(odd)})")
    values = [next(given) if isinstance(x, str) else x for x in arguments]
    return apply(kind, entry["config"], weights, *values or inputs)


def _stored_as(saved: Saved, entry: Config, place: str, seen: Counter[str]) -> str:
    if saved.listed:
        name = entry["config"]["name"]
        name = f"{place.partition('.')[0]}.{name}" if place else name
        again = [x for x in saved.variables if re.fullmatch(rf"{re.escape(name)}(_\d+)+", x)]
        return again[0] if place and name not in saved.variables and len(again) == 1 else name
    # The n-th layer of a class has the n-th group of that name, however they are numbered.
    kind = _squashed(entry["class_name"]).replace("model", "functional")
    paths = {
        x.removeprefix(place).partition(".")[0] for x in saved.variables if x.startswith(place)
    }
    same = sorted((x for x in paths if _squashed(x) == kind), key=lambda x: (len(x), x))
    seen[kind] += 1
    return place + [*same[seen[kind] - 1 :], "?"][0]


def _steps(
    saved: Saved, model: Config, prefix: str, place: str, outer: list[str]
) -> Iterator[Step]:
    """`prefix` starts the names of a nested model's layers, and `place` their paths in the file."""
    entries, seen = model["layers"], Counter[str]()
    if entries[0]["class_name"] != "InputLayer":
        shape = entries[0]["config"].get("batch_input_shape") or model.get("build_input_shape")
        entries = [
            {"class_name": "InputLayer", "config": {"name": "input", "batch_shape": shape}},
            *entries,
        ]
    given = [*_leaves(model.get("input_layers", [[entries[0]["config"]["name"], 0, 0]]))]
    previous: list[Any] = []
    for entry in entries:
        config, stored = entry["config"], _stored_as(saved, entry, place, seen)
        own, calls = entry.get("name") or config["name"], entry.get("inbound_nodes")
        name, arguments = prefix + own, [*_leaves(calls[0])] if calls else previous
        inputs = [prefix + x for x in arguments if isinstance(x, str)]
        if entry["class_name"] == "InputLayer":
            shape = config.get("batch_shape") or config.get("batch_input_shape")
            shape = shape if isinstance(shape, list) else (shape or {}).get("items", [])
            yield Step(name, outer[given.index(own) :][:1], lambda x: x, shape=shape)
        elif "layers" in config:
            # How it is called does not matter if it is chosen alone, so that is checked outside it.
            gates = [f"{name}()" + f"[{i}]" * bool(i) for i in range(len(inputs))]
            for gate, x in zip(gates, inputs, strict=True):
                yield Step(gate, [x], partial(_admitted, entry), shape=[])
            yield from _steps(saved, config, f"{name}.", f"{stored}.", gates)
            for i, end in enumerate(_ends(config)):
                yield Step(f"{name}[{i}]" if i else name, [f"{name}.{end}"], lambda x: x)
        else:
            variables = saved.variables.get(stored, {})
            kernel = variables.get("kernel", variables.get("0"))
            layer = Layer(name, kernel.T) if kernel is not None and kernel.ndim > 1 else None
            layer = layer if "kernel" in variables_of(entry["class_name"], config) else None
            yield Step(name, inputs, partial(_run, entry, variables, arguments), layer)
        previous = [own]


def _ends(model: Config) -> list[str]:
    return [*_leaves(model.get("output_layers", []))] or [model["layers"][-1]["config"]["name"]]


def whole_model(saved: Saved, wanted: Sequence[str] | None) -> Chain:
    assert saved.config
    steps = [*_steps(saved, saved.config, "", "", [])]
    if wanted is None and (kind := saved.config["class_name"]) not in _MODELS:
        why = f"it is of your own class {kind}, whose call it does not record"
        raise undecided([step.layer for step in steps if step.layer], why)
    return trace(steps, _ends(saved.config), wanted)


def _named(saved: Saved) -> Arrays:
    """Where variables are numbered, a matrix and perhaps a vector to fit it are a dense layer."""
    arrays: Arrays = {}
    for layer, variables in saved.variables.items():
        shapes = [x.shape for x in variables.values()]
        fits = shapes and len(shapes[0]) > 1 and "embedding" not in layer
        names = {"0": "kernel", "1": "bias"} if fits else {}
        arrays |= {f"{layer}.{names.get(k, k)}".lstrip("."): x for k, x in variables.items()}
    return {
        name: x for name, x in arrays.items() if not re.search(r"metric|seed_gen|_tracker", name)
    }


def weights_alone(
    saved: Saved, wanted: Sequence[str] | None, output: str | None, hidden: str | None
) -> Generator:
    layers = choose_layers(_named(saved), wanted, stored_in_order=saved.listed)
    network, paths = generator(layers, output, hidden), list(saved.variables)
    parents = {layer.name.rpartition(".")[0] for layer in layers}
    known = {_squashed(name.partition(":")[0]) for name in (*network.hidden, network.output)}
    if saved.listed and wanted:  # what precedes the chosen layers is no part of them
        paths = paths[paths.index(layers[0].name) :]
    for path in paths:
        parent, _, name = path.rpartition(".")
        empty = name and not any(
            f"{x}.".startswith(f"{path}.") and v for x, v in saved.variables.items()
        )
        said = _INERT.fullmatch(name) or _squashed(name).rstrip("0123456789") in known
        if (
            empty
            and parent in parents
            and not said
            and not re.search("optim|metric|seed_gen", name)
        ):
            raise needs_a_graph(
                name, f"a layer without weights, and by its name no {' or '.join(sorted(known))}"
            )
    return network
