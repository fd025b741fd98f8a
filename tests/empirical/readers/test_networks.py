"""Small look-alikes of the files that each framework writes."""

import json
import os
import pickle
import sys
import zipfile
from pathlib import Path

import h5py
import numpy as np
import onnx
import pytest
import safetensors.numpy
import scipy.io
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

import priorcheck as pc
from priorcheck.empirical.readers import limits

RNG = np.random.default_rng(0)
# Square layers and two-digit numbers, so that neither shapes nor the alphabet give the order.
WEIGHTS = [
    RNG.normal(size=(4, 2)),
    *RNG.normal(size=(10, 4, 4)) + np.eye(4),
    RNG.normal(size=(5, 4)),
]
BIASES = [RNG.random(len(W)) for W in WEIGHTS]
LAYERS = list(enumerate(zip(WEIGHTS, BIASES, strict=True), 1))
NUMBERED = {
    f"{letter}{i}": a for i, pair in reversed(LAYERS) for letter, a in zip("Wb", pair, strict=True)
}
STATE = {
    f"net.{2 * i}.{kind}": a
    for i, pair in reversed(LAYERS)
    for kind, a in zip(("weight", "bias"), pair, strict=True)
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_matlab_73(path, arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in arrays.items():
            file[name] = np.atleast_2d(array).T
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def save_torch(path, state):
    torch = pytest.importorskip("torch")
    torch.save({"epoch": 3, "model": {name: torch.tensor(a) for name, a in state.items()}}, path)


def save_torch_from_a_gpu(path):
    save_torch("cpu.pt", STATE)
    with zipfile.ZipFile("cpu.pt") as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            target.writestr(
                name, source.read(name).replace(b"\x03\x00\x00\x00cpu", b"\x06\x00\x00\x00cuda:0")
            )
    assert b"cuda:0" in Path(path).read_bytes()


def save_keras(path, groups, config=None):
    with h5py.File(path, "w") as file:
        root = file.create_group("model_weights") if config else file
        root.attrs["layer_names"] = np.array(list(groups), dtype="S")
        for top, arrays in groups.items():
            root.create_group(top).attrs["weight_names"] = np.array(list(arrays), dtype="S")
            for name, array in arrays.items():
                root[top][name] = array
        if config:
            file.attrs["model_config"] = json.dumps(
                {"class_name": "Sequential", "config": {"layers": config}}
            )


def dense(i, name):
    return {f"{name}/kernel:0": WEIGHTS[i].T, f"{name}/bias:0": BIASES[i]}


def save_keras_model(path, hidden="relu"):
    names = [f"z{99 - i}" for i in range(12)]
    config = [
        {"class_name": "Dense", "config": {"name": name, "activation": hidden}} for name in names
    ]
    config[-1]["config"]["activation"] = "linear"
    config.append({"class_name": "Activation", "config": {"name": "end", "activation": "tanh"}})
    save_keras(path, {name: dense(i, name) for i, name in enumerate(names)}, config)


def save_keras_3(path):
    with h5py.File(path, "w") as file:
        for i, (W, b) in LAYERS:
            group = f"layers/dense_{i - 1}".removesuffix("_0")
            file[f"{group}/vars/0"], file[f"{group}/vars/1"] = W.T, b
        file["optimizer/vars/0"] = np.ones(4)


def save_onnx(path, hidden="Relu"):
    nodes, constants = [], {}
    for i, (W, b) in LAYERS:
        if i % 2:
            constants |= {f"w{i}": W / 2, f"b{i}": b}
            nodes.append(
                helper.make_node(
                    "Gemm", [f"h{i}", f"w{i}", f"b{i}"], [f"p{i}"], transB=1, alpha=2.0
                )
            )
        else:
            constants |= {f"w{i}": W.T, f"b{i}": b}
            nodes.append(helper.make_node("MatMul", [f"h{i}", f"w{i}"], [f"m{i}"]))
            nodes.append(helper.make_node("Add", [f"b{i}", f"m{i}"], [f"p{i}"]))
        nodes.append(helper.make_node(hidden if i < 12 else "Tanh", [f"p{i}"], [f"h{i + 1}"]))
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.DOUBLE, None)]
        for name in ("h1", "h13")
    ]
    tensors = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    onnx.save(helper.make_model(helper.make_graph(nodes, "g", *ends, tensors)), path)


WRITERS = {
    "a.npz": lambda path: np.savez(path, **NUMBERED, A=np.eye(5)),
    "b.npz": lambda path: np.savez_compressed(path, **STATE),
    "a.mat": lambda path: scipy.io.savemat(path, NUMBERED),
    "struct.mat": lambda path: scipy.io.savemat(path, {"net": NUMBERED, "note": "text"}),
    "73.mat": lambda path: save_matlab_73(path, NUMBERED),
    "a.safetensors": lambda path: safetensors.numpy.save_file(STATE, path),
    "a.pt": lambda path: save_torch(path, STATE),
    "gpu.pt": save_torch_from_a_gpu,
    "weights.h5": lambda path: save_keras(
        path, {f"z{99 - i}": dense(i, f"z{99 - i}") for i in range(12)}
    ),
    "model.h5": save_keras_model,
    "a.weights.h5": save_keras_3,
    "a.onnx": save_onnx,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_network_and_refuses_a_cut_file(name):
    WRITERS[name](name)
    G = pc.load_generator(name, output="tanh", hidden="relu")
    for found, expected in zip(G.weights + G.biases, WEIGHTS + BIASES, strict=True):
        np.testing.assert_array_equal(found, expected)
    if name in ("model.h5", "a.onnx"):
        assert pc.load_generator(name).output == "tanh"
        with pytest.raises(ValueError, match="is tanh, not relu"):
            pc.load_generator(name, output="relu")
    else:
        with pytest.raises(ValueError, match="--output"):
            pc.load_generator(name)

    Path(name).write_bytes(Path(name).read_bytes()[: os.path.getsize(name) * 2 // 3])
    with pytest.raises(ValueError, match="cannot read"):
        pc.load_generator(name, output="tanh")


def test_an_onnx_network_computes_what_onnx_does():
    save_onnx("a.onnx")
    x = RNG.normal(size=(3, 2)) / 100
    np.testing.assert_allclose(
        pc.load_generator("a.onnx")(x), ReferenceEvaluator("a.onnx").run(None, {"h1": x})[0]
    )


def test_an_autoencoder_lists_its_layers_and_yields_its_decoder():
    encoder = {"dense_13/kernel:0": np.ones((5, 3)), "z_mean/kernel:0": np.ones((3, 2))}
    save_keras(
        "vae.h5",
        {"input": {}, "encoder": encoder, "decoder": dense(0, "dense_14") | dense(11, "dense_15")},
    )
    with pytest.raises(
        ValueError, match=r"encoder.dense_13 \(5 → 3\).*decoder.dense_15 \(4 → 5\).*--layers"
    ):
        pc.load_generator("vae.h5", output="sigmoid")
    for layers in ("decoder", ["dense_14", "dense_15"]):
        assert (
            repr(pc.load_generator("vae.h5", layers, "sigmoid", "relu"))
            == "Generator(2 → 4 → 5, biases, output='sigmoid')"
        )


def test_shapes_give_the_order_where_only_one_fits():
    np.savez(
        "a.npz",
        **{"last.weight": WEIGHTS[-1], "middle.weight": WEIGHTS[1], "start.weight": WEIGHTS[0]},
    )
    assert [W.shape for W in pc.load_generator("a.npz", None, "relu", "relu").weights] == [
        (4, 2),
        (4, 4),
        (5, 4),
    ]


@pytest.mark.parametrize(
    ("shapes", "layers", "cause"),
    [
        ({"up.weight": (4, 4), "down.weight": (4, 4)}, None, "does not record the order"),
        ({"W1": (2, 4), "W2": (4, 5)}, None, r"\(out, in\)"),
        ({"G.0.weight": (4, 2), "D.0.weight": (1, 4)}, None, "several networks"),
        (
            {"fc.weight": (4, 2), "deconv.weight": (1, 1, 2, 2)},
            None,
            "deconv.weight is a convolution",
        ),
        (
            {"0.weight": (4, 2), "1.running_mean": (4,), "3.weight": (5, 4)},
            None,
            "batch normalisation",
        ),
        (
            {"0.weight": (4, 2), "1.running_mean": (4,), "3.weight": (5, 4)},
            "0,3",
            "batch normalisation",
        ),
        ({"0.weight": (4, 2), "1.weight": (1,), "2.weight": (5, 4)}, "0,2", "1.weight"),
        ({"W1": (4, 2), "b2": (4,)}, None, "b2"),
        ({"W1": (4, 2), "b": (4,)}, None, "b is an array"),
        ({"W1": (4, 2), "offset": (1, 4)}, "W1", "offset"),
        ({"fc.weight": (4, 2), "scale": ()}, None, "scale"),
        (
            {"linears.0.weight": (4, 2), "bns.0.running_mean": (4,)},
            "linears",
            "batch normalisation",
        ),
        ({"fc.weight": (4, 2), "fc.lora_A.weight": (1, 2)}, "fc", "lora_A"),
        ({"0.weight": (32, 2), "3.weight": (2, 1, 4, 4)}, "0", "convolution.*from_torch"),
        ({"l1.0.weight": (32, 2), "blocks.2.weight": (2, 1, 3, 3)}, "l1", "convolution"),
        ({"fc.weight": (32, 2), "position": (1, 5, 7)}, "fc", "position"),
        ({"W1": (4, 2)}, "W7", "no layer or group"),
        ({"A": (4, 2)}, None, "no layers"),
    ],
)
def test_nothing_is_guessed_or_dropped(shapes, layers, cause):
    np.savez("a.npz", **{name: np.ones(shape) for name, shape in shapes.items()})
    with pytest.raises(ValueError, match=cause):
        pc.load_generator("a.npz", layers, "relu")


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("a.onnx", lambda path: save_onnx(path, "Softmax"), "Softmax"),
        ("a.onnx", lambda path: save_onnx(path, "LeakyRelu"), "leaky_relu:0.01, not relu"),
        ("a.h5", lambda path: save_keras_model(path, "mish"), "mish"),
        (
            "a.h5",
            lambda path: save_keras(
                path, {"a": dense(0, "a"), "leaky_re_lu_3": {}, "b": dense(1, "b")}
            ),
            "leaky_re_lu_3",
        ),
    ],
)
def test_other_operators_are_refused_by_name(name, write, cause):
    write(name)
    with pytest.raises(ValueError, match=cause):
        pc.load_generator(name, output="tanh", hidden="relu")


def test_matlab_matrices_keep_their_orientation():
    A = np.arange(6.0).reshape(2, 3)
    scipy.io.savemat("5.mat", {"phi": A, "rate": 0.1})
    save_matlab_73("73.mat", {"phi": A, "rate": 0.1})
    for name in ("5.mat", "73.mat"):
        np.testing.assert_array_equal(pc.load_matrix(name), A)


class Payload:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "b.npy", "a.pt"])
def test_no_file_runs_code(name):
    if name == "a.pt":
        pytest.importorskip("torch").save({"w": Payload()}, name)
    elif name == "b.npy":
        Path(name).write_bytes(pickle.dumps(Payload()))
    else:
        (np.save if name == "a.npy" else np.savez)(name, np.array([Payload()]))
    with pytest.raises(ValueError, match="objects"):
        pc.load_matrix(name)
    assert not Path("ran").exists()


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1 << 20)
    np.savez_compressed("a.npz", np.zeros((1000, 1000)))
    scipy.io.savemat("a.mat", {"A": np.zeros((1000, 1000))}, do_compression=True)
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("A", (10**6, 10**6), float, chunks=True)
    for name in ("a.npz", "a.mat", "a.h5"):
        with pytest.raises(ValueError, match="limit of 1 MiB"):
            pc.load_matrix(name)


def test_a_missing_library_is_named_with_its_command(monkeypatch):
    save_onnx("a.onnx")
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ValueError, match="pip install onnx"):
        pc.load_generator("a.onnx")


def test_another_networks_normalisation_is_no_obstacle():
    shapes = {
        "enc.0.weight": (4, 5),
        "enc.1.running_mean": (4,),
        "dec.0.weight": (4, 2),
        "dec.0.b": (4,),
    }
    np.savez("a.npz", **{name: np.ones(shape) for name, shape in shapes.items()})
    assert (
        repr(pc.load_generator("a.npz", "dec", "relu")) == "Generator(2 → 4, biases, output='relu')"
    )


@pytest.mark.parametrize("name", WRITERS)
def test_only_our_own_layout_is_taken_to_have_relus(name):
    WRITERS[name](name)
    if name in ("a.npz", "model.h5", "a.onnx") or name.endswith(".mat"):
        assert set(pc.load_generator(name, output="tanh").hidden) == {"relu"}
    else:
        with pytest.raises(ValueError, match="--hidden"):
            pc.load_generator(name, output="tanh")


def test_a_slope_must_be_given():
    np.savez("a.npz", **STATE)
    with pytest.raises(ValueError, match="takes its slope"):
        pc.load_generator("a.npz", output="tanh", hidden="leaky_relu")


@pytest.mark.parametrize("norm", ["spectral_norm", "weight_norm", None])
@pytest.mark.parametrize("parametrised", [False, True])
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_leaky_checkpoint_computes_what_its_module_does(norm, parametrised):
    torch = pytest.importorskip("torch")
    nn, _ = torch.nn, torch.manual_seed(0)
    wrap = getattr(nn.utils.parametrizations if parametrised else nn.utils, norm or "", lambda x: x)
    net = nn.Sequential(wrap(nn.Linear(2, 8)), nn.LeakyReLU(0.2), wrap(nn.Linear(8, 20)))
    adam, z = torch.optim.Adam(net.parameters(), 0.1), torch.randn(5, 2)
    net(z).square().sum().backward()
    adam.step()
    torch.save({"G": net.state_dict(), "g_opt": adam.state_dict()}, "a.pt")
    G = pc.load_generator("a.pt", output="linear", hidden="leaky_relu:0.2")
    np.testing.assert_allclose(G(z.numpy()), net.eval()(z).detach(), atol=1e-6)


def small_onnx(shape, nodes):
    sizes = {"A": (2, 6), "B": (6, 8), "At": (6, 2), "m": (2,), "S": (8, 8), "col": (6, 1)}
    rng = np.random.default_rng(1)
    arrays = [numpy_helper.from_array(rng.normal(size=s).astype("f"), k) for k, s in sizes.items()]
    steps = [
        helper.make_node(op, inputs, [output]) for op, *inputs, output in map(str.split, nodes)
    ]
    ends = [[helper.make_tensor_value_info(*x)] for x in (("z", 1, shape), ("y", 1, None))]
    onnx.save(helper.make_model(helper.make_graph(steps, "g", *ends, arrays)), "a.onnx")


@pytest.mark.parametrize(
    ("shape", "nodes", "dense"),
    [
        ((1, 2), ["Sub z m c", "MatMul c A a", "Relu a h", "MatMul h B y"], True),
        ((2,), ["MatMul At z a", "Relu a h", "MatMul h B y"], True),
        ((1, 2), ["MatMul z A a", "Relu a h", "MatMul h B o", "MatMul o S y"], True),
        ((1, 2), ["MatMul z A p", "Add p col a", "Relu a h", "MatMul h B y"], False),
    ],
)
def test_shifts_products_and_broadcasts_are_folded(shape, nodes, dense):
    small_onnx(shape, nodes)
    G, z = pc.load_generator("a.onnx"), RNG.normal(size=shape).astype("f")
    expected = ReferenceEvaluator("a.onnx").run(None, {"z": z})[0]
    np.testing.assert_allclose(G(z.ravel()), expected.ravel(), atol=1e-5)
    assert G.is_relu == dense


@pytest.mark.parametrize("extra", ["kernel_scale", "lora_kernel_a"])
@pytest.mark.parametrize("whole", [False, True])
def test_no_variable_of_a_keras_layer_is_dropped(extra, whole):
    config = [{"class_name": "Dense", "config": {"name": "a", "activation": "relu"}}]
    save_keras("a.h5", {"a": dense(0, "a") | {f"a/{extra}": np.ones(4)}}, whole and config)
    with pytest.raises(ValueError, match=extra):
        pc.load_generator("a.h5", "a", "relu")
