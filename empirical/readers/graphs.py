"""A generator from a file that records its operations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from priorcheck.empirical.priors.tracing.chains import Chain, chain
from priorcheck.empirical.priors.tracing.tensors import Node, Unmodelled, size_of
from priorcheck.empirical.readers.layers import Layer, matching, undecided
from priorcheck.empirical.readers.limits import Refusal


@dataclass(frozen=True)
class Step:
    """One operation. A dense layer or a convolution has a `layer`, and a model's input a `shape`."""

    name: str
    inputs: Sequence[str]
    run: Callable[..., Any]
    layer: Layer | None = None
    shape: Sequence[int | None] | None = None  # with the batch first
    reads_values: bool = True  # not only their shape


@dataclass(frozen=True)
class Part:
    """What was traced. The latent is `start` if that is a model's input, else its first input."""

    chain: Chain
    start: str
    end: str
    shapes: dict[str, tuple[int, ...]]  # of the latent, under `start`, and of any other input


def _start(steps: dict[str, Step], first: Step) -> Step:
    """The model's input, if no other layer lies between it and the first one chosen."""
    step = first
    for _ in steps:
        if not step.inputs or (step := steps[step.inputs[0]]).layer:
            break
        if step.shape is not None:
            return step
        if len(step.inputs) > 1 and steps[step.inputs[1]].inputs:
            break
    return first


def _end(steps: dict[str, Step], last: Step, wanted: Sequence[str]) -> Step:
    """Through whatever follows the last chosen layer, up to another dense layer or model."""
    for _ in steps:
        after = [s for s in steps.values() if last.name in s.inputs and s.reads_values]
        after = [s for s in after if s.shape is None and not (s.layer and s.layer.is_dense)]
        if not after or (last.name in wanted and not last.layer):
            break
        if len(after) > 1:
            raise Refusal(f"the network branches after {last.name}")
        if (last := after[0]).layer:
            raise Refusal(f"the network goes on into {last.layer}, which was not chosen")
    return last


def _needed(steps: dict[str, Step], end: Step, start: Step | None) -> list[Step]:
    names = {end.name}
    for step in reversed(steps.values()):
        if step.name in names:
            names.update(step.inputs[1:] if step is start else step.inputs)
    return [step for step in steps.values() if step.name in names]


def _latent_shape(start: Step, needed: Sequence[Step]) -> tuple[Any, ...]:
    if start.shape and (len(start.shape) > 1 or start.shape[0]) and all(start.shape[1:]):
        return (1, *start.shape[1:]) if len(start.shape) > 1 else tuple(start.shape)
    layer = next((step.layer for step in needed if step.layer), None)
    if not layer or not layer.is_dense:
        raise Refusal(f"it does not record the shape of the input of {start.name}")
    return 1, layer.weight.shape[1]


def trace(graph: Sequence[Step], outputs: Sequence[str], wanted: Sequence[str] | None) -> Part:
    """The whole `graph`, which is in an order that computes it, or its `wanted` layers."""
    steps, layers = {step.name: step for step in graph}, [s.layer for s in graph if s.layer]
    if wanted is None:
        needed = _needed(steps, steps[outputs[0]], None)
        start, *others = [step for step in needed if step.shape is not None and not step.inputs]
        if others or outputs[1:]:
            names = ", ".join([step.name for step in (start, *others)] if others else outputs)
            raise undecided(layers, f"it has several {'in' if others else 'out'}puts: {names}")
    else:
        chosen = [layer for pattern in wanted for layer in matching(layers, pattern)]
        first, last = (next(s for s in graph if s.layer is x) for x in (chosen[0], chosen[-1]))
        start = _start(steps, first)
        needed = _needed(steps, _end(steps, last, wanted), start)
        if {s.layer.name for s in needed if s.layer} != {layer.name for layer in chosen}:
            raise undecided(layers, "the layers do not form one chain")
    shapes = {start.name: (shape := _latent_shape(start, needed))}
    latent, values = Node(size_of(shape)).output(*shape), dict[str, Any]()
    for step in needed:
        if step is not start and step.shape is not None and not step.inputs:
            shapes[step.name] = own = _latent_shape(step, needed)
            values[step.name] = Node(size_of(own)).output(*own)
            continue
        given = [
            latent if step is start and not i else values[x] for i, x in enumerate(step.inputs)
        ]
        try:
            values[step.name] = step.run(*given or [latent] * (step is start))
        except Unmodelled as error:
            named = error.named(step.name)
            raise (named if wanted else undecided(layers, str(named))) from None
    return Part(chain(latent, values[end := needed[-1].name]), start.name, end, shapes)
