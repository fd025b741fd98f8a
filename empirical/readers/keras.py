"""Keras models, whole or as weights alone. Every layer and every variable is accounted for."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from priorcheck.empirical.priors import Generator
from priorcheck.empirical.priors.tracing.chains import Chain
from priorcheck.empirical.priors.tracing.tensors import Tensor, Unmodelled
from priorcheck.empirical.readers.arrays import Arrays
from priorcheck.empirical.readers.graphs import Step, trace
from priorcheck.empirical.readers.keras_calls import (
    MODELS,
    Config,
    admitted,
    leaves,
    operands,
    outputs,
)
from priorcheck.empirical.readers.keras_files import Saved
from priorcheck.empirical.readers.keras_layers import apply, variables_of
from priorcheck.empirical.readers.layers import Layer, undecided
from priorcheck.empirical.readers.weights import choose_layers, generator, needs_a_graph

# In a file of weights, its name is all that shows what a layer without any does.
_INERT = re.compile(
    r"(\w*input\w*|\w*dropout|drop|gaussian_noise|flatten|reshape|identity|activation|act)[_\d]*"
)
_OLDEST = ("linear", "relu", "sigmoid", "tanh", "elu", "selu", "softplus")  # all that Keras 2.3 has


def _squashed(name: str) -> str:
    return re.sub(r"_\d+$|_", "", name).lower()


def _dated(saved: Saved, config: Config, slope: float | None) -> Config:
    """The config as Keras 3 would write it. Keras 2 saves any function by its name alone."""
    name, old = config.get("activation"), (0,) < saved.version < (2, 4)
    if name == "leaky_relu" and saved.version < (3,):
        if slope is None:
            raise Unmodelled(
                "a function leaky_relu whose slope Keras 2 does not record (give it with hidden= "
                "or output=, as in leaky_relu:0.2)"
            )
        return config | {"activation": {"class_name": "LeakyReLU", "config": {"alpha": slope}}}
    if old and isinstance(name, str) and name not in _OLDEST:
        raise Unmodelled(f"a function {name} in a file from before Keras 2.4, so perhaps your own")
    if old and config.get("interpolation") == "bilinear":
        raise Unmodelled("a bilinear upsampling from before Keras 2.4, whose pixels lie elsewhere")
    if saved.backend == "theano" and "kernel_size" in config:
        raise Unmodelled("a convolution of Theano, which turns its kernel round")
    vector = isinstance(config.get("scale"), list | dict)
    if vector and "'channels_first'" in str(saved.config):
        raise Unmodelled("a Rescaling along an axis that a setting outside the file chooses")
    return config


def _run(
    saved: Saved,
    slope: float | None,
    entry: Config,
    stored: str,
    arguments: list[Any],
    *inputs: Tensor,
) -> Tensor:
    admitted(entry)
    kind, config = entry["class_name"], _dated(saved, entry["config"], slope)
    expected = variables_of(kind, config)
    names = dict(zip(map(str, range(len(expected))), expected, strict=True))
    weights = {names.get(name, name): x for name, x in saved.variables.get(stored, {}).items()}
    given, odd = iter(inputs), sorted(weights.keys() ^ set(expected))
    odd += [f"{name} in {x.dtype}" for name, x in weights.items() if x.dtype.kind != "f"]
    if odd:
        raise Unmodelled(f"a {kind} with other variables than usual ({', '.join(odd)})")
    values = [next(given) if isinstance(x, str) else x for x in arguments]
    return apply(kind, config, weights, *values or inputs)


def _entered(entry: Config, shape: list[int | None], x: Tensor) -> Tensor:
    """A model adds or drops a last axis of length 1, to fit its input."""
    admitted(entry)
    if len(shape) == x.ndim + 1 and shape[-1] == 1:
        return x.reshape(*x.shape, 1)
    return x.reshape(*x.shape[:-1]) if len(shape) == x.ndim - 1 > 0 and x.shape[-1] == 1 else x


def _refused(what: str, *inputs: Tensor) -> Tensor:
    raise Unmodelled(what)


def _stored_as(saved: Saved, entry: Config, place: str, entries: list[Config]) -> str:
    if saved.listed:
        name = entry["config"]["name"]
        name = f"{place.partition('.')[0]}.{name}" if place else name
        again = [x for x in saved.variables if re.fullmatch(rf"{re.escape(name)}(_\d+)+", x)]
        return again[0] if place and name not in saved.variables and len(again) == 1 else name
    # The n-th layer of a class has the n-th group of that name, however they are numbered. A
    # layer that two models share is stored once, and then the groups cannot be matched.
    peers = [x for x in entries if x["class_name"] == entry["class_name"]]
    kind = _squashed(entry["class_name"]).replace("model", "functional")
    paths = {
        x.removeprefix(place).partition(".")[0] for x in saved.variables if x.startswith(place)
    }
    same = sorted((x for x in paths if _squashed(x) == kind), key=lambda x: (len(x), x))
    return place + (same[peers.index(entry)] if len(same) == len(peers) else "?")


def _inputs(model: Config) -> list[str]:
    first = model["layers"][0]
    name = first["config"]["name"] if first["class_name"] == "InputLayer" else "(input)"
    return [*leaves(model.get("input_layers", []))] or [name]


def _steps(
    saved: Saved, slope: float | None, model: Config, prefix: str, place: str
) -> Iterator[Step]:
    """`prefix` starts the names of a nested model's layers, and `place` their paths in the file."""
    entries, previous = model["layers"], list[Any]()
    if entries[0]["class_name"] != "InputLayer":
        shape = entries[0]["config"].get("batch_input_shape") or model.get("build_input_shape")
        entries = [
            {"class_name": "InputLayer", "config": {"name": "(input)", "batch_shape": shape}},
            *entries,
        ]
    for entry in entries:
        config, stored = entry["config"], _stored_as(saved, entry, place, entries)
        own = entry.get("name") or config["name"]
        name, arguments = prefix + own, operands(entry) if entry.get("inbound_nodes") else previous
        inputs = [prefix + x for x in arguments if isinstance(x, str)]
        if entry["class_name"] == "InputLayer":
            shape = config.get("batch_shape") or config.get("batch_input_shape")
            shape = shape if isinstance(shape, list) else (shape or {}).get("items", [])
            yield Step(
                name, [f"{name}()"] * bool(prefix), partial(_entered, entry, shape), shape=shape
            )
        elif "layers" in config:
            # How it is called does not matter if it is chosen alone, so that is checked outside it.
            gates, ends, check = _inputs(config), outputs(config), partial(admitted, entry)
            if not len(arguments) == len(inputs) == len(gates):
                check = partial(
                    _refused, "a model called on constants or on other inputs than its own"
                )
            for i, gate in enumerate(gates):
                yield Step(f"{name}.{gate}()", inputs[i : i + 1] or inputs[:1], check, shape=[])
            yield from _steps(saved, slope, config, f"{name}.", f"{stored}.")
            if ends[1:] and "output_layers" not in model:
                several = partial(_refused, "a model with several outputs inside a Sequential")
                yield Step(name, [f"{name}.{end}" for end in ends], several)
                ends = []
            for i, end in enumerate(ends):
                yield Step(f"{name}[{i}]" if i else name, [f"{name}.{end}"], lambda x: x)
        else:
            variables = saved.variables.get(stored, {})
            kernel = variables.get("kernel", variables.get("0"))
            layer = Layer(name, kernel.T) if kernel is not None and kernel.ndim > 1 else None
            layer = layer if "kernel" in variables_of(entry["class_name"], config) else None
            yield Step(name, inputs, partial(_run, saved, slope, entry, stored, arguments), layer)
        previous = [own]


def whole_model(saved: Saved, wanted: Sequence[str] | None, slope: float | None) -> Chain:
    """`slope` is that of a leaky ReLU, where the user has given one."""
    assert saved.config
    steps = [*_steps(saved, slope, saved.config, "", "")]
    if wanted is None and (kind := saved.config["class_name"]) not in MODELS:
        why = f"it is of your own class {kind}, whose call it does not record"
        raise undecided([step.layer for step in steps if step.layer], why)
    return trace(steps, outputs(saved.config), wanted).chain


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
