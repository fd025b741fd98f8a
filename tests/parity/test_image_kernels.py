import numpy as np
import pytest

import priorcheck as pc
from priorcheck.empirical.measurements.builtin import MODELS
from priorcheck.empirical.measurements.operators import Dense
from priorcheck.empirical.solvers.runs import approach as reference
from priorcheck.empirical.solvers.scaled import Scaled
from priorcheck.kernels.jit import image_decoder as fused
from priorcheck.kernels.jit import misfit as fused_misfit

NETWORKS = [
    ((28, 28), None),
    ((64, 64, 3), None),
    ((33, 33), None),
    ((200, 150), None),
    ((9, 37, 3), (5, 33, 17)),
    ((1, 40), (3, 4)),
    ((35, 2, 3), (2, 7, 3)),
]


def generic(decoder, rng):
    """Weights with no γ at 1 and no β at 0."""
    flat = decoder.start(rng)
    return flat + 0.05 * rng.normal(size=len(flat))


@pytest.mark.parametrize(("shape", "channels"), NETWORKS)
def test_the_gradient_matches_finite_differences(shape, channels, rng):
    decoder = pc.Decoder.for_image(shape, channels)
    flat, cotangent = generic(decoder, rng), rng.normal(size=decoder.output_dim)
    gradient = decoder.linearise(flat)[1](cotangent)
    for part in decoder.unflatten(np.arange(len(flat))):
        direction = np.zeros(len(flat))
        direction[part] = rng.normal(size=part.shape)
        up, down = (decoder.linearise(flat + t * direction)[0] for t in (1e-9, -1e-9))
        assert cotangent @ (up - down) / 2e-9 == pytest.approx(gradient @ direction, 1e-3, 1e-4)


def test_the_reference_is_the_network_as_described(rng):
    decoder = pc.Decoder.for_image((10, 7, 3), (4, 5))
    first, gain, offset, last = weights = decoder.unflatten(generic(decoder, rng))
    hidden = np.maximum(decoder.latent @ first, 0)
    hidden = gain * (hidden - hidden.mean(0)) / np.sqrt(hidden.var(0) + 1e-5) + offset
    logits = pc.upsampler((5, 4), (10, 7)) @ hidden @ last
    assert decoder(weights) == pytest.approx(1 / (1 + np.exp(-logits.ravel())))


def run(kernel, dtype, decoder, weights, targets, rates, pieces=1):
    weights, targets = weights.astype(dtype), targets.astype(dtype)
    moments, done = np.zeros((len(weights), 2, weights.shape[1]), dtype), 0
    for part in np.array_split(rates, pieces):
        arguments = weights, moments, targets, done, part
        if kernel is fused:
            images, losses = fused.descend(
                decoder.layout, decoder.latent, *arguments[:3], done=done, rates=part
            )
        else:
            images, losses = reference(decoder, *arguments)
        done += len(part)
    return images, losses, moments


@pytest.mark.parametrize(("shape", "channels"), NETWORKS)
def test_the_twin_has_the_same_image_loss_and_gradient(shape, channels, rng):
    decoder = pc.Decoder.for_image(shape, channels)
    weights = np.array([generic(decoder, rng) for _ in range(2)])
    problem = decoder, weights, rng.random((2, decoder.output_dim)), np.zeros(1)
    ours, theirs = run(fused, np.float32, *problem), run(reference, float, *problem)
    assert ours[0] == pytest.approx(theirs[0], abs=5e-5)
    assert ours[1] == pytest.approx(theirs[1], rel=1e-4)
    error = np.linalg.norm(ours[2] - theirs[2], axis=2) / np.linalg.norm(theirs[2], axis=2)
    assert error.max() < 1e-3


@pytest.mark.parametrize(("shape", "channels"), NETWORKS[:3])
def test_the_twin_follows_adam_and_resumes(shape, channels, rng):
    decoder = pc.Decoder.for_image(shape, channels)
    target = decoder.linearise(generic(decoder, rng))[0]
    problem = decoder, generic(decoder, rng)[None], target[None], np.linspace(3e-3, 1e-3, 10)
    ours, theirs = run(fused, np.float32, *problem, 2), run(reference, float, *problem)
    assert ours[0] == pytest.approx(theirs[0], abs=2e-3)
    assert ours[1] == pytest.approx(theirs[1][:, 5:], rel=2e-3)
    assert theirs[1][0, -1] < 0.8 * theirs[1][0, 0]


def test_the_twin_saturates_without_overflow(rng):
    decoder = pc.Decoder.for_image((12, 12))
    weights = decoder.start(rng)
    weights[-10:] *= 1e4
    problem = decoder, weights[None], np.zeros((1, 144)), np.zeros(0)
    image = run(fused, np.float32, *problem)[0]
    assert image == pytest.approx(run(reference, float, *problem)[0], abs=5e-3)


def test_a_run_of_nans_stays_visible_and_spares_the_next(rng):
    decoder = pc.Decoder.for_image((12, 12))
    weights, targets = np.array([decoder.start(rng)] * 2), np.full((2, 144), 0.3)
    targets[0] = np.nan
    images = run(fused, np.float32, decoder, weights, targets, np.full(3, 0.01))[0]
    assert np.isnan(images[0]).all()
    assert np.isfinite(images[1]).all()


def test_the_twin_refuses_arrays_of_the_wrong_size(rng):
    decoder = pc.Decoder.for_image((12, 12))
    with pytest.raises(ValueError, match="must have shapes"):
        run(fused, np.float32, decoder, decoder.start(rng)[None], np.zeros((1, 9)), np.zeros(1))


@pytest.mark.parametrize("magnitudes", [False, True])
@pytest.mark.parametrize("shape", [(1, 1), (7, 33), (40, 100)])
def test_the_fused_misfit_matches_the_reference(shape, magnitudes, rng):
    A, y, x = (rng.normal(size=size).astype("f") for size in (shape, shape[0], (3, shape[1])))
    loss = MODELS["magnitude" if magnitudes else "linear"]
    ours = fused_misfit.misfit(A, abs(y), magnitudes, x)
    theirs = Scaled(Dense(A.astype(float)), abs(y), loss, 1).gradient(x)
    for mine, wanted in zip(ours, theirs, strict=True):
        assert mine == pytest.approx(wanted, abs=1e-5 * float(abs(wanted).max()))


def test_the_misfit_of_magnitudes_is_a_gradient(rng):
    A, y, (x, direction) = rng.normal(size=(9, 5)), rng.random(9), rng.normal(size=(2, 5))
    up, down = (np.sum((abs(A @ (x + t * direction)) - y) ** 2) / 2 for t in (1e-6, -1e-6))
    gradient = Scaled(Dense(A), y, MODELS["magnitude"], 1).gradient(x)[1]
    assert gradient @ direction == pytest.approx((up - down) / 2e-6)


def test_the_papers_networks_have_its_channels():
    digit, face = pc.Decoder.for_image((28, 28)), pc.Decoder.for_image((64, 64, 3))
    assert digit.layout.tolist() == [[7, 7, 15], [7, 7, 15], [14, 14, 10], [28, 28, 1]]
    assert (face.channels, face.layout[0].tolist()) == ((120, 15, 15, 10), [8, 8, 120])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"shape": (28,)}, "height, width"),
        ({"shape": (28, 28, 4)}, "height, width"),
        ({"shape": (0, 5)}, "each side"),
        ({"shape": (9000, 9000)}, "each side"),
        ({"shape": (3, 3)}, "too small"),
        ({"shape": (28, 28), "channels": [4]}, "at least one hidden"),
        ({"shape": (28, 28), "latent": "pink"}, "latent must be"),
    ],
)
def test_bad_networks_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        pc.Decoder.for_image(**arguments)
