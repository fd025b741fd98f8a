"""ONNX graphs."""

from pathlib import Path
from typing import Any

import numpy as np

from priorcheck.empirical.readers.graphs import Node
from priorcheck.empirical.readers.layers import Layer
from priorcheck.empirical.readers.limits import check_size
from priorcheck.empirical.runtime.extras import require

_OPS = {"Relu": "relu", "Sigmoid": "sigmoid", "Tanh": "tanh"}
_OPS |= dict.fromkeys(
    ["Identity", "Dropout", "Flatten", "Reshape", "Squeeze", "Unsqueeze"], "linear"
)


def _node(
    name: str, op: str, inputs: list[str], options: dict[str, Any], constants: dict[str, np.ndarray]
) -> Node:
    fixed = [constants.get(value) for value in inputs]
    flowing = [value for value in inputs if value and value not in constants]
    if op in ("Gemm", "MatMul") and flowing == inputs[:1] and not options.get("transA"):
        matrix = np.asarray(fixed[1], dtype=float)
        if matrix.ndim == 2:
            weight = options.get("alpha", 1) * (matrix if options.get("transB") else matrix.T)
            bias = fixed[2] if len(fixed) > 2 else None
            if bias is not None:
                bias = options.get("beta", 1) * np.broadcast_to(bias.ravel(), len(weight)).astype(
                    float
                )
            return Node(
                name, "dense", flowing, Layer(inputs[1].removesuffix(".weight"), weight, bias)
            )
    if op == "Add" and len(flowing) == 1:
        return Node(name, "bias", flowing, bias=next(value for value in fixed if value is not None))
    return Node(name, _OPS.get(op, f"the operator {op}"), flowing[:1] if op in _OPS else flowing)


def read_graph(path: Path) -> list[Node]:
    onnx = require("onnx", f"reading {path}")
    model = onnx.load(path, load_external_data=False)
    check_size(
        path, sum(8 * np.prod(tensor.dims, dtype=float) for tensor in model.graph.initializer)
    )
    onnx.load_external_data_for_model(model, str(path.parent))
    constants = {
        tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer
    }
    nodes = []
    for node in model.graph.node:
        options = {
            option.name: onnx.helper.get_attribute_value(option) for option in node.attribute
        }
        op = node.op_type if node.domain in ("", "ai.onnx") else f"{node.domain}.{node.op_type}"
        name, inputs = node.output[0], list(node.input)
        if op == "Constant" and "value" in options:
            constants[name] = onnx.numpy_helper.to_array(options["value"])
        elif op in ("Identity", "Transpose") and inputs[0] in constants:
            value = constants[inputs[0]]
            constants[name] = value if op == "Identity" else value.transpose(options.get("perm"))
        else:
            nodes.append(_node(name, op, inputs, options, constants))
    # What only computes a shape for a Reshape takes no part in the values.
    needed = {output.name for output in model.graph.output}
    for node in reversed(nodes):
        needed.update(node.inputs if node.name in needed else ())
    return [node for node in nodes if node.name in needed]
