"""Networks that are easy to misread. Each must equal its source, or be refused by name."""

import runpy
from functools import partial
from pathlib import Path

import numpy as np
import oddities
import pytest
from architectures import Step, keras, nn, torch
from oddities import WIDTH, is_equal, outputs_of

import priorcheck as pc
from priorcheck.empirical.priors.tracing import operations as ops
from priorcheck.empirical.priors.tracing.chains import chain, compare
from priorcheck.empirical.priors.tracing.tensors import Node
from priorcheck.empirical.readers import onnx_operators

pytestmark = pytest.mark.filterwarnings("ignore")  # the exporters have many
BENCHMARK = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/reading.py"))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)


def assert_read(load, source, refusal=None):
    if refusal:
        with pytest.raises(ValueError, match=refusal):
            load()
    else:
        assert is_equal(load(), source, np.random.default_rng(0))


@pytest.mark.parametrize("seed", range(20))
def test_generated_networks(seed):
    assert {x[2] for x in BENCHMARK["readings"](seed)} <= {"equal", "refused by name"}


@pytest.mark.parametrize("name", oddities.TORCH)
def test_an_odd_step_of_a_module(name):
    step, refusal = oddities.TORCH[name]
    module = nn.Sequential(nn.Linear(3, WIDTH), Step(step)).eval()
    assert_read(partial(pc.Generator.from_torch, module, 3), outputs_of(module), refusal)


def _keras_model(step):
    K = keras()
    latent = K.Input((3,))
    return K.Model(latent, step(K, K.layers.Dense(WIDTH)(latent)))


@pytest.mark.parametrize("name", oddities.KERAS)
def test_an_odd_step_in_keras(name):
    step, refusal = oddities.KERAS[name]
    (model := _keras_model(step)).save("g.keras")
    assert_read(partial(pc.load_generator, "g.keras"), outputs_of(model), refusal)


@pytest.mark.parametrize("name", oddities.ONNX)
@pytest.mark.parametrize("kind", "fd")
def test_an_odd_step_in_onnx(name, kind, rng):
    step, refusal = oddities.ONNX[name]
    nodes = [("MatMul", [rng.normal(size=(3, WIDTH))], {}), *step(rng)]
    oddities.save_onnx("source.onnx", nodes, 3)
    oddities.save_onnx("g.onnx", nodes, 3, kind)
    for layers in (None, oddities.onnx_layers("g.onnx")):
        load = partial(pc.load_generator, "g.onnx", layers)
        assert_read(load, oddities.run_onnx("source.onnx"), refusal)


def test_nearest_pixels_that_fall_on_whole_numbers():
    module = nn.Sequential(nn.Linear(3, 196), nn.Unflatten(1, (1, 14, 14)), nn.Upsample(size=18))
    torch.onnx.export(module.eval(), (torch.ones(1, 3),), "g.onnx", dynamo=False)
    assert_read(partial(pc.load_generator, "g.onnx", "0"), outputs_of(module))


@pytest.mark.parametrize("layers", [None, "n0.c0", "n2.c0"])
@pytest.mark.parametrize(("kind", "opset"), [("f", 18), ("d", 18), ("f", 99)])
def test_no_onnx_file_escapes_the_comparison(monkeypatch, rng, layers, kind, opset):
    """The runtime has no ELU in float64, and no opset 99."""
    nodes = [("MatMul", [rng.normal(size=(3, 3))], {}), ("Elu", [], {})] * 2
    oddities.save_onnx("g.onnx", nodes, 3, kind, opset)
    assert pc.load_generator("g.onnx", layers).output == "elu"
    monkeypatch.setitem(onnx_operators.RULES, "Elu", ops.plain("relu"))
    with pytest.raises(ValueError, match="outputs differ"):
        pc.load_generator("g.onnx", layers)


@pytest.mark.parametrize("limit", [6, -100, 1e4])
def test_the_comparison_sees_what_only_large_latents_show(limit):
    found = chain(latent := Node(1).output(1), latent * 2)
    compare(found, lambda z: 2 * z, np.finfo("f"))
    with pytest.raises(ValueError, match="outputs differ"):
        compare(found, lambda z: np.where(2 * z / limit > 1, limit, 2 * z), np.finfo("f"))


def test_keras_2_does_not_record_whose_function_it_is():
    model = _keras_model(lambda K, x: K.layers.Dense(2, oddities.leaky_relu)(K.ops.tanh(x)))
    model.save("g.h5")
    oddities.as_keras_2("g.h5")
    assert_read(partial(pc.load_generator, "g.h5"), None, "slope Keras 2 does not record")
    assert_read(partial(pc.load_generator, "g.h5", output="leaky_relu:0.01"), outputs_of(model))
    _keras_model(lambda K, x: K.layers.Activation("gelu")(x)).save("g.h5")
    oddities.as_keras_2("g.h5", "2.2.4")
    assert_read(partial(pc.load_generator, "g.h5"), None, "gelu in a file from before Keras 2.4")


@pytest.mark.parametrize("dim", [0, 1])
@pytest.mark.parametrize("inputs", [8, 5])
@pytest.mark.parametrize("utils", [nn.utils, nn.utils.parametrizations])
def test_a_spectral_norm_along_either_side(utils, inputs, dim):
    layer = utils.spectral_norm(nn.Linear(inputs, 8), dim=dim)
    layer(torch.ones(inputs))
    torch.save(layer.eval().state_dict(), "g.pt")
    assert_read(partial(pc.load_generator, "g.pt", output="linear"), outputs_of(layer))


def test_a_spectral_norm_that_never_ran_does_not_show_its_side():
    torch.save(nn.utils.spectral_norm(nn.Linear(8, 8), dim=1).state_dict(), "g.pt")
    assert_read(partial(pc.load_generator, "g.pt", output="linear"), None, "do not show its `dim`")
