"""Seeded random generators in PyTorch and in Keras, with every kind of layer that is modelled."""

import os

import numpy as np
import pytest

torch = pytest.importorskip("torch")
nn, F = torch.nn, torch.nn.functional
LATENT = 5


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


class Step(nn.Module):
    def __init__(self, function, *parts):
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, x):
        return self.function(x, *self.parts)


def _activation(rng):
    usual = nn.ReLU(inplace=True), nn.ReLU(), nn.LeakyReLU(0.2, inplace=True), nn.LeakyReLU()
    rare = nn.ELU(0.7), nn.PReLU(4), nn.Tanh(), nn.SELU(), nn.GELU(), nn.ReLU6(), nn.Softplus()
    return pick(rng, *pick(rng, usual, rare))


def _block(rng):
    def pair(low, high):
        return tuple(rng.integers(low, high + 1, 2).tolist())

    shared = {"groups": pick(rng, 1, 1, 2, 4), "dilation": pair(1, 2), "bias": rng.random() < 0.7}
    stride = pair(1, 2)
    extra = tuple(int(rng.integers(s)) for s in stride)
    same = nn.Conv2d(4, 4, 3, padding=1, padding_mode=pick(rng, "zeros", "reflect", "replicate"))
    inner = nn.Sequential(
        nn.Conv2d(4, 2, 3, padding=1), nn.BatchNorm2d(2), nn.ReLU(), nn.Conv2d(2, 4, 1)
    )
    linear = pick(
        rng,
        nn.Conv2d(4, 4, pair(1, 3), stride, pair(2, 3), **shared),
        nn.ConvTranspose2d(4, 4, pair(2, 4), stride, pair(0, 1), extra, **shared),
        nn.Sequential(nn.Upsample(scale_factor=pick(rng, 2, 1.5)), same),
        nn.Upsample(scale_factor=2, mode="bilinear", align_corners=bool(rng.integers(2))),
        nn.Upsample(size=pair(5, 9), mode="bilinear"),
        nn.Sequential(nn.Conv2d(4, 16, 1), nn.PixelShuffle(2)),
        Step(lambda x, f: x + 0.5 * f(x), inner),
        Step(lambda x, f: f(torch.cat([x, x.flip(2)], 1)[:, 1:6]), nn.Conv2d(5, 4, 1)),
        Step(lambda x: F.pad(x.transpose(2, 3), (1, 2, 0, 1))[..., 1:, :] * 2 - 1),
    )
    return nn.Sequential(linear, pick(rng, nn.BatchNorm2d(4), nn.Dropout()), _activation(rng))


def torch_generator(seed):
    """A module in eval mode, and the shape of its latent."""
    rng, _ = np.random.default_rng(seed), torch.manual_seed(seed)
    dense = nn.Linear(LATENT, 48), nn.BatchNorm1d(48), Step(lambda x: x.view(x.size(0), 4, 3, -1))
    stem, shape = pick(
        rng, (dense, (LATENT,)), ([nn.ConvTranspose2d(LATENT, 4, 4)], (LATENT, 1, 1))
    )
    end = pick(rng, nn.Tanh(), nn.Sigmoid(), nn.Identity(), Step(lambda x: (x.tanh() + 1) / 2))
    blocks = [_block(rng) for _ in range(3)]
    module = nn.Sequential(*stem, nn.ReLU(), *blocks, nn.Conv2d(4, pick(rng, 1, 3), 3, 1, 1), end)
    for name, value in module.state_dict().items():
        if "running" in name or (value.ndim == 1 and "weight" in name):
            value.uniform_(0.5, 1.5).sub_(float("mean" in name))
        elif value.ndim > 1:
            value.mul_(2)
    return module.eval(), shape


def keras():
    os.environ["KERAS_BACKEND"] = "torch"
    return pytest.importorskip("keras")


def _keras_block(rng, x):
    L = keras().layers
    size, stride = (rng.integers(1, n, 2).tolist() for n in (5, 3))
    inner = [L.Conv2D(2, 3, padding="same"), L.BatchNormalization(), L.ReLU(), L.Conv2D(4, 1)]
    x = pick(
        rng,
        L.Conv2D(4, size, stride, "same", groups=pick(rng, 1, 2)),
        lambda x: L.Conv2D(4, 2, dilation_rate=2, use_bias=False)(L.ZeroPadding2D((1, 2))(x)),
        L.Conv2DTranspose(4, size, stride, "same"),
        L.Conv2DTranspose(4, size, stride, "valid", activation="relu"),
        L.UpSampling2D(stride, interpolation=pick(rng, "nearest", "bilinear")),
        lambda x: pick(rng, L.Add, L.Average, L.Subtract)()([x, keras().Sequential(inner)(x)]),
        lambda x: L.Dense(4)(L.Concatenate()([x, L.Rescaling(2, -1)(L.Conv2D(3, 1)(x))])),
        lambda x: L.Cropping2D(((1, 0), (0, 1)))(L.UpSampling2D()(L.Permute((2, 1, 3))(x))),
    )(x)
    x = pick(rng, L.BatchNormalization(scale=bool(rng.integers(2))), L.Dropout(0.3))(x)
    return pick(rng, L.ReLU(), L.LeakyReLU(), L.Activation("elu"), L.PReLU(shared_axes=[1, 2]))(x)


def keras_generator(seed):
    rng, L = np.random.default_rng(seed), keras().layers
    latent = L.Input((LATENT,))
    x = L.Reshape((3, 4, 4))(L.Dense(48, pick(rng, "relu", "leaky_relu"))(latent))
    for _ in range(3):
        x = _keras_block(rng, x)
    x = L.Conv2D(pick(rng, 1, 3), 3, padding="same", activation=pick(rng, "tanh", "sigmoid"))(x)
    model = keras().Model(latent, x)
    for variable in model.weights:
        shape, positive = variable.shape, variable.name in ("gamma", "moving_variance")
        variable.assign(rng.uniform(0.5, 1.5, shape) if positive else 0.3 * rng.normal(size=shape))
    return model
