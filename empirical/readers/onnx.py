"""ONNX files. Arithmetic on shapes and constants is done as they are read."""

import inspect
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from priorcheck.empirical.priors.tracing.chains import Chain
from priorcheck.empirical.priors.tracing.tensors import Tensor, Unmodelled
from priorcheck.empirical.readers.graphs import Step, trace
from priorcheck.empirical.readers.layers import Layer
from priorcheck.empirical.readers.limits import check_size
from priorcheck.empirical.readers.onnx_comparison import compare_part
from priorcheck.empirical.readers.onnx_operators import MOVES, RULES, move
from priorcheck.empirical.runtime.extras import require

_NEVER_CONSTANT = ("Random", "Bernoulli", "Multinomial", "Loop", "Scan", "If")


def _evaluate(node: Any, opsets: dict[str, int], which: int, *values: Any) -> Any:
    """One output of one node, on arrays, by ONNX's own reference code."""
    from onnx import helper
    from onnx.reference import ReferenceEvaluator

    names = [f"in{i}" * (value is not None) for i, value in enumerate(values)]
    alone = helper.make_node(node.op_type, names, node.output)
    alone.attribute.extend(node.attribute)
    given = {name: np.asarray(value) for name, value in zip(names, values, strict=True) if name}
    ends = [[*map(helper.make_empty_tensor_value_info, x)] for x in (given, [node.output[which]])]
    graph = helper.make_graph([alone], "node", ends[0], ends[1])
    return ReferenceEvaluator(graph, opsets=opsets).run(None, given)[0]  # type: ignore[index]


def _run(node: Any, opsets: dict[str, int], batch: int, which: int, *given: Any) -> Any:
    from onnx.helper import get_attribute_value

    op = node.op_type if node.domain in ("", "ai.onnx") else f"{node.domain}.{node.op_type}"
    present, evaluate = iter(given), partial(_evaluate, node, opsets, which)
    values: list[Any] = [next(present) if name else None for name in node.input]
    options = {option.name: get_attribute_value(option) for option in node.attribute}
    options = {k: v.decode() if isinstance(v, bytes) else v for k, v in options.items()}
    if op in ("Shape", "Size") or (op == "CastLike" and not isinstance(values[0], Tensor)):
        values = [np.broadcast_to(0.0, x.shape) if isinstance(x, Tensor) else x for x in values]
    if op.startswith(_NEVER_CONSTANT) or "." in op:
        raise Unmodelled(f"the operator {op}")
    if not any(isinstance(value, Tensor) for value in values):
        return evaluate(*values)
    if op in ("Reshape", "Expand") and batch > 1 and values[1][0] == batch:
        values[1] = np.r_[1, values[1][1:]]  # one latent is traced, whatever batch was exported
    if op in MOVES:
        return move(op, evaluate, values, options)
    if op not in RULES or which:
        raise Unmodelled(f"the operator {op}")
    try:
        inspect.signature(RULES[op]).bind(*values, **options)
    except TypeError:
        raise Unmodelled(f"a {op} of {len(values)} inputs with {sorted(options)}") from None
    return RULES[op](*values, **options)


def _layer(node: Any, constants: dict[str, Any]) -> Layer | None:
    name = next((name for name in node.input[:2] if name in constants), None)
    if node.op_type not in ("Gemm", "MatMul", "Conv", "ConvTranspose") or name is None:
        return None
    turned = name == node.input[0] or any(a.name == "transB" and a.i for a in node.attribute)
    return Layer(name.removesuffix(".weight"), constants[name] if turned else constants[name].T)


def _shape(value: Any) -> list[int | None]:
    return [side.dim_value or None for side in value.type.tensor_type.shape.dim]


def _steps(onnx: Any, model: Any, inputs: Sequence[Any], batch: int) -> Iterator[Step]:
    constants = {x.name: onnx.numpy_helper.to_array(x) for x in model.graph.initializer}
    opsets = {
        opset.domain.replace("ai.onnx", ""): opset.version for opset in model.opset_import[::-1]
    }
    yield from (Step(name, [], partial(np.asarray, value)) for name, value in constants.items())
    yield from (Step(x.name, [], lambda latent: latent, shape=_shape(x)) for x in inputs)
    for node in model.graph.node:
        names = [name for name in node.input if name]
        for which, name in enumerate(node.output):
            run = partial(_run, node, opsets, batch, which)
            if node.op_type in ("Constant", "Identity", "Transpose") and constants.keys() >= {
                *names
            }:
                constants[name] = run(*map(constants.get, names))
                yield Step(name, [], partial(np.asarray, constants[name]))
            elif name:
                layer = _layer(node, constants)
                yield Step(name, names, run, layer, reads_values=node.op_type != "Shape")


def read_onnx(path: Path, wanted: Sequence[str] | None) -> Chain:
    onnx = require("onnx", f"reading {path}")
    model = onnx.load(path, load_external_data=False)
    check_size(path, sum(8 * np.prod(x.dims, dtype=float) for x in model.graph.initializer))
    onnx.load_external_data_for_model(model, str(path.parent))
    stored = {x.name for x in model.graph.initializer}
    inputs = [x for x in model.graph.input if x.name not in stored]
    batch = (_shape(inputs[0])[:-1] or [1])[0] or 1
    steps = [*_steps(onnx, model, inputs, batch)]
    part = trace(steps, [x.name for x in model.graph.output], wanted)
    compare_part(model, part, batch)
    return part.chain
