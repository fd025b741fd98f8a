"""Steps that a reader could take for something else, and a check of a network against its source.

Each step maps rows of `WIDTH` entries to such rows. It comes with the words of its refusal, or with
None if it must be read.
"""

import json

import h5py
import numpy as np
import onnx
from architectures import F, keras, nn, pick, torch
from onnx import helper, numpy_helper

WIDTH = 6


def is_equal(G, source, rng):
    """On small and large latents, up to float32's rounding and its effect on the source itself."""
    floor = 0
    for scale in (1, 1e-3, 30, 1e4):
        z = (scale * rng.normal(size=(8, G.latent_dim))).astype("f")
        wanted, near = (
            np.asarray(source(x), float).reshape(len(z), -1)
            for x in (z, (z * rng.uniform(1 - 1e-5, 1 + 1e-5, z.shape)).astype("f"))
        )
        floor = floor or np.abs(wanted).max()
        allowed = 2e-5 * max(np.abs(wanted).max(), floor) + np.abs(near - wanted).max()
        allowed += 3e-7 * scale  # a saturated output comes from values this large
        if wanted.shape[1] != G.output_dim or not np.abs(G(z) - wanted).max() <= allowed:
            return False
    return True


def outputs_of(model, shape=(-1,)):
    """A PyTorch module or a Keras model, as a function of rows."""

    def source(z):
        with torch.no_grad():
            return model(torch.tensor(z).reshape(len(z), *shape)).numpy()

    return source


def _data(x):
    x.data = x.data.clamp(-60, 60)
    return x


def _through(escape):
    def step(x):
        np.clip(array := escape(x), -60, 60, out=array)
        return x

    return step


def _into_a_constant(x):
    return torch.ones(x.shape).add_(x)


def _constant_used_twice(x):
    shift = torch.ones(WIDTH, WIDTH, dtype=torch.float64)
    y = (x.double() + F.relu(x.double())) @ shift
    shift.mul_(2)
    return (y @ shift).float()


TORCH = {
    "assigning .data": (_data, r"assignment to \.data"),
    "writing to .data": (lambda x: (x.data.clamp_(-60, 60), x)[1], "another view"),
    "writing to .detach()": (lambda x: (x.detach().clamp_(-60, 60), x)[1], "another view"),
    "writing to .numpy()": (_through(lambda x: x.numpy()), r"\.numpy"),
    "writing to asarray": (_through(lambda x: np.asarray(x.detach())), "__array__"),
    "writing by DLPack": (_through(np.from_dlpack), "__dlpack__"),
    "writing by a capsule": (
        _through(lambda x: torch.from_dlpack(torch.utils.dlpack.to_dlpack(x)).numpy()),
        r"\.numpy",
    ),
    "apply_": (lambda x: x.apply_(lambda t: min(t, 60)), "apply_"),
    "a branch on a list": (lambda x: x * (1 + (max(x.tolist()[0]) > 1e3)), "tolist"),
    "a new tensor of entries": (lambda x: x + 1e-5 * torch.tensor([x[0, 0]]), "torch.tensor"),
    "a parameter": (lambda x: x + 1e-5 * nn.Parameter(x), "another view"),
    "out=": (lambda x: (torch.clamp(x, -60, 60, out=x), x)[1], "out="),
    "a masked write": (lambda x: x.masked_fill_(x > 60, 0), "operator gt"),
    "a cast to integers": (lambda x: x.int().float(), "to_copy"),
    "bits as other numbers": (lambda x: x.view(torch.int32).view(torch.float32), "dtype="),
    "tanh GELU": (lambda x: F.gelu(x, approximate="tanh"), "approximate GELU"),
    "reading .data": (lambda x: x.data.clamp(-6, 6), None),
    "far limits": (lambda x: x.clamp(-1e20, 1e20), None),
    "one far limit": (lambda x: F.hardtanh(x, -1e30, 0.5), None),
    "adding into a constant": (_into_a_constant, None),
    "a constant that changes": (_constant_used_twice, None),
}


def _heads(K, x, keys, kind=dict):
    inner = K.Input((WIDTH,))
    return K.Model(inner, kind((key, K.layers.Dense(WIDTH)(inner)) for key in keys))(x)


def _two_inputs(K, pack, call):
    a, b = K.Input((WIDTH,), name="late"), K.Input((WIDTH,), name="early")
    model = K.Model(pack(a, b), K.layers.Dense(WIDTH)(a) - b)
    return lambda x: model(call(x, K.layers.Dense(WIDTH, "relu")(x)))


def _by_key(a, b):
    return {"late": a, "early": b}


def _shared(K, x):
    shared = K.layers.Dense(WIDTH, "tanh")
    return K.Sequential([K.Input((WIDTH,)), shared, K.layers.Dense(WIDTH)])(shared(x))


def _summed_heads(K, x):
    inner = K.Input((WIDTH,))
    heads = K.Model(inner, [K.layers.Dense(WIDTH)(inner) for _ in range(2)])
    return K.Sequential([K.Input((WIDTH,)), heads, K.layers.Add()])(x)


def _column(K, x):
    layers = K.Input((WIDTH, 1)), K.layers.Dense(2), K.layers.Flatten(), K.layers.Dense(WIDTH)
    return K.Sequential(list(layers))(x)


def _own_class(K, x):
    class LeakyReLU(K.layers.LeakyReLU):
        def call(self, x):
            return 2 * super().call(x)

    return K.layers.Dense(WIDTH, LeakyReLU())(x)


def _lookalike(K, x):
    def relu(x):
        return K.ops.relu(x) + 1

    relu.__module__ = "keras_extras"
    return K.layers.Dense(WIDTH, relu)(x)


KERAS = {
    "outputs by key": (lambda K, x: _heads(K, x, ["mean", "logvar"])["mean"], None),
    "three outputs by key": (lambda K, x: _heads(K, x, "cab")["a"], None),
    "inputs by key": (lambda K, x: _two_inputs(K, _by_key, _by_key)(x), None),
    "keys in another order": (
        lambda K, x: _two_inputs(K, _by_key, lambda a, b: {"early": b, "late": a})(x),
        None,
    ),
    "inputs by name": (
        lambda K, x: _two_inputs(K, lambda a, b: [b, a], _by_key)(x),
        None,
    ),
    "inputs by name, unsorted": (lambda K, x: _two_inputs(K, lambda *ab: [*ab], _by_key)(x), None),
    "an added axis": (_column, None),
    "a far limit": (lambda K, x: K.layers.ReLU(1e20, 0.1)(x), None),
    "exact GELU": (lambda K, x: K.layers.Activation(K.activations.gelu)(x), None),
    "a layer as activation": (lambda K, x: K.layers.Dense(WIDTH, K.layers.LeakyReLU(0.4))(x), None),
    "arrays in Rescaling": (
        lambda K, x: K.layers.Rescaling(np.arange(WIDTH) - 2.5, [1.0] * WIDTH)(x),
        None,
    ),
    "a product with False": (lambda K, x: x + K.ops.multiply(K.ops.tanh(x), False), None),
    "training=0": (lambda K, x: K.layers.Dropout(0.5)(x, training=0), None),
    "tanh GELU": (lambda K, x: K.layers.Dense(WIDTH, K.ops.gelu)(x), "approximate GELU"),
    "the GELU operation": (lambda K, x: K.ops.gelu(x), "Gelu"),
    "outputs in a Sequential": (_summed_heads, "several outputs"),
    "a nested input of integers": (
        lambda K, x: K.Sequential([K.Input((WIDTH,), dtype="int32"), K.layers.Dense(WIDTH)])(x),
        "int32",
    ),
    "an activation of one's own class": (_own_class, "your own class"),
    "a module named like Keras": (_lookalike, "your own function"),
    "a shared layer": (_shared, "other variables|more than once"),
}


def as_keras_2(path, version="2.12.0"):
    """Rewrites an .h5 file as Keras 2 saves it: one's own `leaky_relu` goes by its name alone."""

    def named(entry):
        return entry["config"] if entry.get("config") == "leaky_relu" else entry

    with h5py.File(path, "r+") as file:
        config = json.loads(file.attrs["model_config"], object_hook=named)
        file.attrs["model_config"], file.attrs["keras_version"] = json.dumps(config), version


def leaky_relu(x):
    return keras().ops.leaky_relu(x, 0.01)


def _resize(rng):
    rule = pick(rng, "half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners")
    options = {
        "mode": pick(rng, "nearest", "nearest", "linear"),
        "coordinate_transformation_mode": rule,
        "nearest_mode": pick(rng, "floor", "ceil", "round_prefer_floor", "round_prefer_ceil"),
    }
    given, made = int(rng.integers(2, 30)), int(rng.integers(1, 40))
    scales = np.float32([1, 1, np.nextafter(np.float32(made / given), 99)])  # not short of it
    how = pick(rng, ["", "", np.array([1, 1, made])], ["", scales])
    return [
        ("MatMul", [rng.normal(size=(WIDTH, given)) / 2], {}),
        ("Reshape", [np.array([1, 1, given])], {}),
        ("Resize", how, options),
        ("Flatten", [], {}),
        ("MatMul", [rng.normal(size=(made, WIDTH)) / 4], {}),
    ]


def _convolution(rng):
    options = {"strides": [2], "auto_pad": pick(rng, "SAME_UPPER", "SAME_LOWER")}
    kind, made = pick(rng, ("Conv", WIDTH // 2), ("ConvTranspose", 2 * WIDTH))
    return [
        ("Reshape", [np.array([1, 1, WIDTH])], {}),
        (kind, [rng.normal(size=(1, 1, rng.integers(2, 5)))], options),
        ("Flatten", [], {}),
        ("MatMul", [rng.normal(size=(made, WIDTH)) / 2], {}),
    ]


def _nodes(*nodes):
    return lambda rng: [(kind, constants, {}) for kind, *constants in nodes]


_SAME = "MatMul", np.eye(WIDTH)  # `layers=` cannot end on a skip link
ONNX = {
    "Resize": (_resize, None),
    "a convolution": (_convolution, None),
    "far limits": (_nodes(("Clip", -1e20, 1e20)), None),
    "crossed limits": (_nodes(("Clip", 1.0, -1.0), ("Add", "input"), _SAME), None),
    "a far Max": (_nodes(("Max", -1e20)), None),
    "a far Min": (_nodes(("Min", 1e20)), None),
    "Max of two": (_nodes(("Tanh",), ("Max", "input"), _SAME), None),
    "Min of two": (_nodes(("Tanh",), ("Min", "input"), _SAME), None),
    "CastLike to floats": (_nodes(("CastLike", 1.0)), None),
    "CastLike to integers": (_nodes(("CastLike", np.array(1)), ("CastLike", 1.0)), "Cast to whole"),
    "Floor": (_nodes(("Floor",)), "Floor"),
}


def save_onnx(path, nodes, inputs, kind="f", opset=18):
    """A chain of (operator, further inputs, options), whose weights are named by their place.

    "input" is the output of the last MatMul.
    """
    made, constants, last, base = [], [], "z", "z"
    for i, (operator, others, options) in enumerate(nodes):
        names = [x if isinstance(x, str) else f"n{i}.c{j}" for j, x in enumerate(others)]
        for name, x in zip(names, others, strict=True):
            if not isinstance(x, str):
                fixed = np.asarray(x).dtype != float
                constants.append(
                    numpy_helper.from_array(np.asarray(x, None if fixed else kind), name)
                )
        names = [base if name == "input" else name for name in names]
        made.append(helper.make_node(operator, [last, *names], [last := f"x{i}"], **options))
        base = last if operator == "MatMul" else base
    number = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
    ends = [
        [helper.make_tensor_value_info(x, number, s)] for x, s in (("z", (1, inputs)), (last, None))
    ]
    graph, opsets = helper.make_graph(made, "g", *ends, constants), [helper.make_opsetid("", opset)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)


def run_onnx(path):
    """A file in float32, as a function of rows."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    session = onnxruntime.InferenceSession(path, options)
    return lambda z: [session.run(None, {"z": row[None]})[0] for row in z]


def onnx_layers(path):
    """The names of its dense layers and convolutions, as `layers=` takes them."""
    kinds, graph = ("MatMul", "Gemm", "Conv", "ConvTranspose"), onnx.load(path).graph
    weights = [node.input[1] for node in graph.node if node.op_type in kinds]
    return [name.removesuffix(".weight") for name in weights]
