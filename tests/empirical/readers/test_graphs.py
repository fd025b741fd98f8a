"""Networks through each route, against the frameworks that wrote them."""

import os

import numpy as np
import pytest
from architectures import LATENT, Step, keras, keras_generator, nn, torch, torch_generator
from oracles import central_difference

import priorcheck as pc

pytestmark = pytest.mark.filterwarnings("ignore")  # the exporters have many
MORE = int(os.environ.get("PRIORCHECK_ARCHITECTURES", 1))  # times as many seeds


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_same(G, source, shape):
    rng = np.random.default_rng(0)
    z = rng.normal(size=(3, *shape)).astype("f")
    expected = source(torch.tensor(z)).detach().numpy()
    assert G.shape == expected.shape[1:]
    latents, scale = z.reshape(3, -1).astype(float), max(np.abs(expected).max(), 1)
    np.testing.assert_allclose(G(latents), expected.reshape(3, -1), atol=1e-5 * scale, rtol=0)
    x, cotangent = latents[0], rng.normal(size=G.output_dim)
    slopes = central_difference(lambda x: cotangent @ G(x), x)
    for gradient in (G.gradient(x, cotangent), cotangent @ G.jacobian(x)):
        np.testing.assert_allclose(gradient, slopes, atol=1e-5 * (1 + np.abs(slopes).max()))


@pytest.mark.parametrize("seed", range(30 * MORE))
def test_a_module(seed):
    module, shape = torch_generator(seed)
    assert_same(pc.Generator.from_torch(module, shape), module, shape)


@pytest.mark.parametrize(
    ("seed", "dynamo"),
    [(seed, dynamo) for dynamo in (0, 1) for seed in range((12, 2)[dynamo] * MORE)],
)
def test_onnx_from_both_of_pytorchs_exporters(seed, dynamo):
    pytest.importorskip("onnxscript")
    module, shape = torch_generator(100 * (1 + dynamo) + seed)
    batch, free = [(1, False), (4, False), (2, True)][seed % 3]
    axes = {"dynamic_shapes": [{0: "n"}]} if dynamo else {"dynamic_axes": {"z": [0]}}
    options = {
        "input_names": ["z"],
        "dynamo": bool(dynamo),
        "verbose": False,
        **(axes if free else {}),
    }
    torch.onnx.export(module, (torch.randn(batch, *shape),), "g.onnx", **options)
    assert_same(pc.load_generator("g.onnx"), module, shape)


@pytest.mark.parametrize("seed", range(12 * MORE))
@pytest.mark.parametrize("name", ["g.keras", "g.h5"])
def test_a_whole_keras_model(seed, name):
    model = keras_generator(seed)
    model.save(name)
    assert_same(pc.load_generator(name), model, (LATENT,))


@pytest.mark.parametrize("seed", range(2 * MORE))
def test_onnx_from_keras(seed):
    pytest.importorskip("onnxscript")
    model = keras_generator(100 + seed)
    model(np.ones((1, LATENT)))
    model.export("g.onnx", format="onnx", verbose=False)
    assert_same(pc.load_generator("g.onnx"), model, (LATENT,))


@pytest.mark.parametrize("name", ["vae.keras", "vae.h5"])
def test_the_decoder_of_a_whole_autoencoder(name):
    K, decoder = keras(), keras_generator(0)
    decoder.name = "decoder"
    image = K.Input((8, 8, 1))
    encoder = K.Sequential([K.layers.MaxPool2D(), K.layers.Flatten(), K.layers.Dense(LATENT)])
    K.Model(image, decoder(encoder(image))).save(name)
    with pytest.raises(ValueError, match=r"MaxPooling2D.*--layers"):
        pc.load_generator(name)
    assert_same(pc.load_generator(name, "decoder"), decoder, (LATENT,))


def _keras_model(after, name):
    K = keras()
    latent = K.Input((3,))
    (model := K.Model(latent, after(K, K.layers.Dense(3, "tanh")(latent)))).save(name)
    return model


def _nested(K, *layers):
    return K.Sequential([K.Input((3,)), K.layers.Dense(3), *layers], name="inner")


def _twice(K, x):
    return (inner := _nested(K))(inner(x))


def leaky_relu(x):
    return keras().ops.leaky_relu(x, 0.01)


@pytest.mark.parametrize("name", ["g.keras", "g.h5"])
@pytest.mark.parametrize(
    "after",
    [
        lambda K, x: x * np.float32([1, 2, 3]) + np.float32([[4, 5, 6]]),
        lambda K, x: 1 - x / K.ops.convert_to_tensor([1.0, 2, 3]),
        lambda K, x: K.ops.sigmoid(-K.ops.leaky_relu(x, 0.3)),
        lambda K, x: K.ops.reshape(K.ops.concatenate([x, K.ops.relu(x)], 1), (-1, 2, 3)),
        lambda K, x: K.layers.Dense(3, K.activations.relu)(K.layers.Dense(3, K.ops.tanh)(x)),
        lambda K, x: _nested(K, K.layers.ReLU())(x, training=True),
    ],
)
def test_keras_operations(after, name):
    model = _keras_model(after, name)
    assert_same(pc.load_generator(name), model, (3,))


@pytest.mark.parametrize("name", ["g.keras", "g.h5"])
@pytest.mark.parametrize(
    ("after", "cause"),
    [
        (_twice, "inner.* more than once"),
        (lambda K, x: _nested(K, K.layers.Dropout(0.5))(x, training=True), "training mode"),
        (lambda K, x: K.ops.average(x, axis=1), "the operation Average"),
        (lambda K, x: K.layers.Dense(3, leaky_relu)(x), "your own function leaky_relu"),
        (lambda K, x: K.layers.Identity(dtype="int32")(x), "Identity in int32"),
    ],
)
def test_what_a_keras_config_hides_is_refused(after, cause, name):
    _keras_model(after, name)
    with pytest.raises(ValueError, match=cause):
        pc.load_generator(name)


def test_a_model_that_is_applied_twice_can_be_chosen_alone():
    inner = _keras_model(_twice, "g.keras").get_layer("inner")
    assert_same(pc.load_generator("g.keras", "inner"), inner, (3,))


def test_keras_subclasses_are_not_taken_for_their_parents():
    K = keras()

    class Dense(K.layers.Dense):
        def call(self, x):
            return 2 * super().call(x)

    class Doubled(K.Sequential):
        def call(self, x):
            return 2 * super().call(x)

    for model, layer in ((K.Sequential, Dense), (Doubled, K.layers.Dense)):
        model([K.Input((3,)), layer(3)]).save("g.keras")
        with pytest.raises(ValueError, match="your own class"):
            pc.load_generator("g.keras")


def test_a_dense_stem_is_not_taken_for_the_network():
    model = keras_generator(0)
    model.save("g.keras")
    with pytest.raises(ValueError, match=r"goes on into|branches"):
        pc.load_generator("g.keras", model.layers[1].name)
    model.save_weights("g.weights.h5")
    with pytest.raises(ValueError, match="convolution"):
        pc.load_generator("g.weights.h5", "dense", "relu", "relu")


def test_subclassed_keras_weights():
    K = keras()

    class Decoder(K.Model):
        def __init__(self):
            super().__init__()
            self.first, self.last = K.layers.Dense(7, "relu"), K.layers.Dense(9, "sigmoid")

        def call(self, z):
            return self.last(self.first(z))

    (model := Decoder())(np.ones((1, 2)))
    model.save_weights("g.weights.h5")
    assert_same(pc.load_generator("g.weights.h5", None, "sigmoid", "relu"), model, (2,))


def test_what_keras_weights_cannot_show_is_refused():
    K = keras()
    first = K.layers.Dense(4)(latent := K.Input((2,)))
    model = K.Model(latent, K.layers.Average()([first, K.layers.Dense(4)(first)]))
    model.save_weights("g.weights.h5")
    with pytest.raises(ValueError, match="average"):
        pc.load_generator("g.weights.h5", None, "linear", "relu")


@pytest.mark.parametrize("name", ["g.keras", "g.h5", "g.weights.h5"])
def test_a_quantised_model_is_refused(name):
    model = keras().Sequential([keras().Input((2,)), keras().layers.Dense(4)])
    model.quantize("int8")
    (model.save_weights if "weights" in name else model.save)(name)
    with pytest.raises(ValueError, match="int8"):
        pc.load_generator(name, output="linear")


def _through_a_view(x):
    x[:, :2].mul_(3)
    return x


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        (nn.Softmax(1), r"1 \(Softmax\) is the operator softmax"),
        (nn.LayerNorm(4), "layer_norm"),
        (Step(lambda x: x + torch.randn_like(x)), "random"),
        (Step(lambda x: x * x), "product of two"),
        (Step(lambda x: x if x.sum() > 0 else -x), "the operator sum"),
        (Step(lambda x: (x, x)), "one tensor, got tuple"),
        (Step(_through_a_view), "through another view"),
        (Step(lambda x: (x[:, :1].clamp_(max=99), x)[1]), "through another view"),
        (Step(lambda x: (x.view(1, 2, 2), x.clamp_(max=99))[0] * 2), "through another view"),
        (nn.Softplus(threshold=8), "threshold"),
        (Step(lambda x: x + torch.from_numpy(np.sin(x.numpy()))), r"a call of \.numpy"),
        (nn.Linear(3, 3), "fails on one latent"),
    ],
)
def test_a_module_that_is_not_modelled_is_refused(part, cause):
    with pytest.raises(ValueError, match=cause):
        pc.Generator.from_torch(nn.Sequential(nn.Linear(2, 4), part).eval(), 2)


@pytest.mark.parametrize(
    "step", [lambda x: x.view(-1, 2, 2).relu_().flatten(1).add_(1), lambda x: x.clamp(1, -1) + x]
)
def test_odd_steps_that_are_modelled(step):
    module = nn.Sequential(nn.Linear(2, 4), Step(step)).eval()
    assert_same(pc.Generator.from_torch(module, 2), module, (2,))


def test_the_slack_of_a_small_range_far_from_zero():
    module = nn.Sequential(nn.Linear(1, 1), nn.Tanh(), Step(lambda x: x * 1e-9 + 1e9))
    G = pc.Generator.from_torch(module.double().eval(), 1)
    diameter = 1e-9 * np.ptp(module[:2](torch.tensor([[-3.0], [3]]).double()).detach().numpy())
    assert pc.rec_slack([[0.0]], G, 1, 3, effort="quick").upper >= diameter


def test_a_module_in_training_mode_is_refused():
    module = nn.Sequential(nn.Linear(2, 4), nn.BatchNorm1d(4)).eval()
    module[1].train()
    with pytest.raises(ValueError, match=r"1 \(BatchNorm1d\) is in training mode"):
        pc.Generator.from_torch(module, 2)
    with pytest.raises(ValueError, match="from_torch"):
        pc.inspect(module)


def test_a_dense_module_keeps_its_exact_methods():
    module = nn.Sequential(nn.Linear(2, 9, False), nn.ReLU(), nn.Linear(9, 20, False)).eval()
    G = pc.Generator.from_torch(module, 2)
    np.testing.assert_array_equal(G.weights[1], module[2].weight.detach())
    assert pc.landscape(G, G([1, 2])).certified
