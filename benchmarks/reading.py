"""Seeded networks through every reader: each must equal its source, or be refused by name.

python benchmarks/reading.py [networks] [first seed]
"""

import copy
import logging
import sys
import tempfile
import warnings
from collections import Counter
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np

import priorcheck as pc

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import oddities
from architectures import LATENT, Step, keras, keras_generator, nn, pick, torch, torch_generator
from oddities import WIDTH, onnx_layers, outputs_of

OUTCOMES = "equal", "refused by name", "refused otherwise", "wrong"
UNNAMED = "outputs differ", "cannot read", "cannot run"  # refusals that name no layer or operator


def _odd(rng, table):
    return pick(rng, *table.values())[0]


def _dense(rng, middle):
    ends = pick(rng, nn.ReLU(), nn.Tanh(), nn.Sigmoid(), nn.Identity())
    first = nn.Linear(LATENT, WIDTH), pick(rng, nn.ReLU(), nn.LeakyReLU(0.3), nn.Identity())
    return nn.Sequential(*first, *middle, nn.Linear(WIDTH, 9), ends).eval()


def _in_float64(net, shape):
    """Beside large values, interpolating in float32 is too rough to judge a reading by."""
    source = outputs_of(copy.deepcopy(net).double(), shape)
    return lambda z: source(z.astype(float))


def module(rng, seed):
    net, shape = torch_generator(seed)
    source = _in_float64(net, shape)
    if rng.random() < 0.5:
        net, shape = _dense(rng, [Step(_odd(rng, oddities.TORCH))]), (LATENT,)
        source = outputs_of(net)
    yield False, partial(pc.Generator.from_torch, net, shape), source


def checkpoint(rng, seed):
    """Square layers under a spectral norm or a weight norm, after some steps of training or none."""
    utils, width = pick(rng, nn.utils, nn.utils.parametrizations), pick(rng, 2, 4, 16, 40)
    wrap = partial(pick(rng, utils.spectral_norm, utils.weight_norm), dim=pick(rng, 0, 1))
    layers = [wrap(nn.Linear(a, b)) for a, b in ((LATENT, width), (width, width), (width, 9))]
    net = nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])
    adam = torch.optim.Adam(net.parameters(), pick(rng, 1e-4, 1e-2))
    for _ in range(pick(rng, 0, 1, 20)):
        net(torch.randn(8, LATENT)).square().sum().backward()
        adam.step()
    source = outputs_of(net.eval())
    torch.save(net.state_dict(), "g.pt")
    yield False, partial(pc.load_generator, "g.pt", None, "linear", "relu"), source
    torch.save(nn.ModuleDict({"enc": nn.Linear(9, LATENT), "dec": net}).state_dict(), "g.pt")
    yield True, partial(pc.load_generator, "g.pt", "dec", "linear", "relu"), source


def exported(rng, seed):
    net, shape = torch_generator(seed)
    source = _in_float64(net, shape)
    if rng.random() < 0.5:
        given, made = int(rng.integers(2, 20)), int(rng.integers(2, 30))
        how = pick(rng, {"size": made}, {"scale_factor": made / given + 1e-9})
        resize = nn.Upsample(**how, mode=pick(rng, "nearest", "nearest", "linear"))
        middle = nn.Linear(WIDTH, given), nn.Unflatten(1, (1, given)), resize, nn.Flatten()
        net, shape = _dense(rng, [*middle, nn.Linear(made, WIDTH)]), (LATENT,)
        source = outputs_of(net)
    torch.onnx.export(net, (torch.randn(pick(rng, 1, 3), *shape),), "g.onnx", dynamo=False)
    for layers in (None, onnx_layers("g.onnx")):
        yield bool(layers), partial(pc.load_generator, "g.onnx", layers), source


def written(rng, seed):
    """ONNX graphs that no exporter made. `layers=` cuts them from behind an encoder."""
    nodes = []
    for inputs in (LATENT, WIDTH):
        nodes += [("MatMul", [rng.normal(size=(inputs, WIDTH)) / 2], {})]
        nodes += _odd(rng, oddities.ONNX)(rng)
        nodes += [(pick(rng, "Relu", "LeakyRelu", "Tanh", "Elu", "Selu", "Identity"), [], {})]
    oddities.save_onnx("source.onnx", nodes, LATENT)
    source, kind = oddities.run_onnx("source.onnx"), pick(rng, "f", "f", "d")
    oddities.save_onnx("g.onnx", nodes, LATENT, kind)
    yield False, partial(pc.load_generator, "g.onnx"), source
    encoder = [("MatMul", [rng.normal(size=(9, LATENT))], {}), ("Softmax", [], {})]
    oddities.save_onnx("g.onnx", encoder + nodes, 9, kind)
    yield True, partial(pc.load_generator, "g.onnx", onnx_layers("g.onnx")[1:]), source


def _keras_images(rng, x):
    """One to three dimensions, in either layout, with the rarer options."""
    L, rank = keras().layers, int(rng.integers(1, 4))
    shared = {"data_format": pick(rng, "channels_last", "channels_first")}
    x = L.Reshape([3] * (rank + 1))(L.Dense(3 ** (rank + 1))(x))
    x = getattr(L, f"ZeroPadding{rank}D")(((1, 2),) * rank if rank > 1 else (1, 2), **shared)(x)
    stride, dilation = pick(rng, (1, 1), (2, 1), (3, 1), (1, 2))
    options = {"strides": stride, "dilation_rate": dilation, "padding": pick(rng, "same", "valid")}
    if (kind := pick(rng, "", "Transpose")) and stride > 1 and rng.random() < 0.5:
        options["output_padding"] = int(rng.integers(stride))
    x = getattr(L, f"Conv{rank}D{kind}")(2, int(rng.integers(1, 4)), **options, **shared)(x)
    return L.Dense(WIDTH)(L.Flatten(**shared)(L.ELU(0.5)(x)))


def _keras_decoder(rng, seed):
    if (draw := rng.random()) < 0.3:
        return keras_generator(seed)
    K = keras()
    x = K.layers.Dense(WIDTH, pick(rng, "relu", None))(latent := K.Input((LATENT,)))
    x = _keras_images(rng, x) if draw < 0.5 else _odd(rng, oddities.KERAS)(K, x)
    last = pick(rng, "tanh", "sigmoid", "softplus", "silu", "relu6", None, oddities.leaky_relu)
    model = K.Model(latent, K.layers.Dense(9, last)(x))
    for variable in model.weights:
        variable.assign(rng.normal(size=variable.shape) / np.prod(variable.shape[:-1] or 4) ** 0.5)
    return model


def saved(rng, seed):
    K, name = keras(), pick(rng, "g.keras", "g.h5")
    decoder, old = _keras_decoder(rng, seed), name == "g.h5" and rng.random() < 0.3
    decoder.name, image = "decoder", K.Input((9,))
    whole = K.Model(image, decoder(K.layers.Dense(LATENT, "softmax")(image)))
    for model, layers in ((decoder, None), (whole, "decoder")):
        model.save(name)
        if old:
            oddities.as_keras_2(name)
        yield bool(layers), partial(pc.load_generator, name, layers), outputs_of(decoder)


ROUTES = {
    "PyTorch modules": module,
    "PyTorch checkpoints": checkpoint,
    "ONNX from PyTorch": exported,
    "ONNX written node by node": written,
    "Keras": saved,
}
TURNS = [
    *ROUTES,
    "PyTorch modules",
    "ONNX from PyTorch",
    "Keras",
    "Keras",
    "ONNX written node by node",
]


def readings(seed):
    """The route, whether `layers=` was given, the outcome and any message. It writes files here."""
    rng, route = np.random.default_rng([seed, 1]), TURNS[seed % len(TURNS)]
    torch.manual_seed(seed)
    for chosen, load, source in ROUTES[route](rng, seed):
        try:
            G = load()
        except ValueError as error:
            yield route, chosen, OUTCOMES[1 + any(x in str(error) for x in UNNAMED)], str(error)
        else:
            yield route, chosen, "equal" if oddities.is_equal(G, source, rng) else "wrong", ""


def main(networks=1000, first=0):
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for seed in range(first, first + networks):
            for route, chosen, outcome, message in readings(seed):
                counts[route, chosen, outcome] += 1
                if outcome in OUTCOMES[2:]:
                    print(f"seed {seed}, {route}, layers={chosen}: {outcome}. {message}")
    print("| Source | `layers=` |", " | ".join(map(str.capitalize, OUTCOMES)), "|")
    for route, chosen in ((route, chosen) for route in ROUTES for chosen in (False, True)):
        if any(row := [counts[route, chosen, outcome] for outcome in OUTCOMES]):
            print(f"| {route} | {'yes' if chosen else 'no'} |", " | ".join(map(str, row)), "|")
    return any(outcome == "wrong" for *_, outcome in counts)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
