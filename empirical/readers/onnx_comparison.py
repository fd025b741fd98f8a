"""What was read of an ONNX file, against the same nodes as ONNX's own software runs them."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from priorcheck.empirical.priors.tracing.chains import compare
from priorcheck.empirical.readers.graphs import Part
from priorcheck.empirical.readers.limits import Refusal
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.extras import require

FLOAT, DOUBLE = 1, 11  # ONNX's numbers for them
LATENT = "priorcheck's latent"  # the name of the input that a cut makes


def _cut(model: Any, part: Part) -> str:
    """Leaves only the part in the model, and gives the name of its latent."""
    from onnx import helper

    graph, names, latent = model.graph, {part.end}, part.start
    kinds = {x.name: x.type.tensor_type.elem_type for x in graph.input if x.name in part.shapes}
    for i, node in reversed([*enumerate(graph.node)]):
        if names.isdisjoint(node.output):
            del graph.node[i]
            continue
        if part.start in node.output:  # a layer, whose input has the type of its weights
            node.input[0] = latent = LATENT
            kinds[latent] = _kind(graph, node.input[1])
        names.update(node.input)
    for i in reversed(range(len(graph.initializer))):
        if graph.initializer[i].name not in names:
            del graph.initializer[i]
    del graph.input[:], graph.output[:], graph.value_info[:]
    graph.input.extend(helper.make_tensor_value_info(*pair, None) for pair in kinds.items())
    graph.output.append(helper.make_empty_tensor_value_info(part.end))
    # The runtime refuses a newer version of the format even if the file uses nothing new.
    model.ir_version = max(helper.find_min_ir_version_for(model.opset_import, True), 4)
    return latent


def _kind(graph: Any, constant: str) -> int:
    for node in reversed(graph.node):
        if constant in node.output:
            if not node.input:
                return int(node.attribute[0].t.data_type)
            constant = node.input[0]
    return next(int(x.data_type) for x in graph.initializer if x.name == constant)


def _narrowed(model: Any) -> Any:
    """A copy in float32."""
    from onnx import numpy_helper

    (copy := type(model)()).CopyFrom(model)
    options = [option for node in copy.graph.node for option in node.attribute]
    for x in (*copy.graph.initializer, *(option.t for option in options)):
        if x.data_type == DOUBLE:
            x.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(x).astype("f"), x.name))
    for option in options:
        if option.name == "to" and option.i == DOUBLE:
            option.i = FLOAT
    for x in copy.graph.input:
        if x.type.tensor_type.elem_type == DOUBLE:
            x.type.tensor_type.elem_type = FLOAT
    return copy


def _runnable(model: Any) -> tuple[Callable[..., Any], Any]:
    """How to run it, and the inputs that this takes.

    ONNX Runtime lacks some operators in float64, and the newest ones. ONNX's reference code is slow.
    """
    from onnx.reference import ReferenceEvaluator

    runtime = require("onnxruntime", "reading ONNX")
    options = runtime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    for change in (lambda x: x, _narrowed):
        with suppress(Exception):  # its errors have no narrower base
            text = (tried := change(model)).SerializeToString()
            session = runtime.InferenceSession(text, options, ["CPUExecutionProvider"])
            return session.run, tried.graph.input
    return ReferenceEvaluator(model).run, model.graph.input


def compare_part(model: Any, part: Part, batch: int) -> None:
    """Refuse the part unless it computes what its nodes do. `model` is cut down to those."""
    from onnx.helper import tensor_dtype_to_np_dtype

    latent = _cut(model, part)
    run, inputs = _runnable(model)
    kinds = {x.name: tensor_dtype_to_np_dtype(x.type.tensor_type.elem_type) for x in inputs}
    if kinds[latent].kind != "f":
        raise Refusal(f"its input {part.start} is in {kinds[latent]}, which is not modelled")
    shapes = {**part.shapes, latent: part.shapes[part.start]}
    shapes = {name: (batch, *x[1:]) if x[1:] else x for name, x in shapes.items()}

    def source(x: Array) -> Array:
        given = {name: np.zeros(shapes[name], kind) for name, kind in kinds.items()}
        given[latent].flat[: x.size] = x  # the rest of a batch must not matter
        try:
            with np.errstate(all="ignore"):
                output = run(None, given)[0].astype(float)
        except Exception as error:
            raise Refusal(f"ONNX cannot run it, so it cannot be checked: {error}") from error
        return np.reshape(output, (given[latent].size // x.size, -1))[0]

    # Slopes and other options are in float32 even where the values are in float64.
    compare(part.chain, source, np.finfo(min(kinds[latent], np.dtype("f"))))
