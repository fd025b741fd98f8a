"""Adam on an image decoder, as `solvers.runs.approach` does it, but in one float32 kernel.

`layout` has one row (height, width, channels) for the latent, one for each hidden layer and one
for the image. The first two have the same size, and each later side is at most twice the one
before. `weights` is W_1, γ_1, β_1, W_2, …, W_L flattened, each W being inputs × outputs.

A 1 × 1 convolution commutes with the enlargement, so it runs first, on a quarter of the pixels.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from priorcheck.kernels.jit import image_stages as stages
from priorcheck.kernels.jit import lanes
from priorcheck.kernels.jit.caching import njit
from priorcheck.kernels.jit.image_plan import plan
from priorcheck.kernels.jit.image_stages import stage
from priorcheck.kernels.jit.lanes import LANES, Pointer, at, load, splat, store
from priorcheck.kernels.reference.adam import MEAN_DECAY, ROOT_FLOOR, SQUARE_DECAY

Floats = NDArray[Any]


@stage
def _forward(memory: Pointer, blocks: Any, latent: Pointer, inputs: int) -> None:
    """From the weights to the logits, in the last block's `next_hidden`."""
    first = blocks[0]
    span, pixels = first.span, first.height * first.width
    for lane in range(0, span, LANES):
        out, matrix = at(memory, first.hidden + lane), at(memory, lane)
        stages.product((out, span), splat(0), (latent, inputs, 1), (matrix, span), pixels, inputs)
    source, taps = at(memory, first.hidden), at(memory, first.same)
    for number in range(len(blocks)):
        b = blocks[number]
        stages.rectify(memory, b, source, taps)
        stages.fold(memory, b)
        small, wider = at(memory, b.small), at(memory, b.wider)
        source, taps = at(memory, b.wide), at(memory, b.taller)
        if number < len(blocks) - 1:
            stages.mix_channels(memory, b)
            stages.stretch(source, small, wider, (b.height, b.width, b.next_width, b.pitch))
        else:
            stages.mix_colours(memory, b)
            stages.resample_rows(source, b.pitch, small, b.width, wider, b.outputs * b.height)
            logits = at(memory, b.next_hidden)
            stages.stretch(logits, source, taps, (b.outputs, b.height, b.next_height, b.pitch))


@stage
def _backward(
    memory: Pointer, gradient: Pointer, blocks: Any, latent: Pointer, inputs: int
) -> None:
    """From the gradient in the logits to that in the weights."""
    for number in range(len(blocks) - 1, -1, -1):
        b = blocks[number]
        small, wide, narrower = at(memory, b.small), at(memory, b.wide), at(memory, b.narrower)
        large = at(memory, b.next_hidden)
        shorter = at(memory, b.shorter)
        pixels = b.height * b.width
        if number < len(blocks) - 1:
            stages.shrink(
                wide, large, shorter, (1, b.height, b.next_height, b.next_width * b.pitch)
            )
            stages.shrink(small, wide, narrower, (b.height, b.width, b.next_width, b.pitch))
            for lane in range(0, b.pitch, LANES):
                store(memory, b.bias + lane, stages.add_up(at(small, lane), pixels, b.pitch))
            pixel_pitch, output_pitch = b.pitch, 1
        else:
            stages.shrink(wide, large, shorter, (b.outputs, b.height, b.next_height, b.pitch))
            stages.resample_rows(small, b.width, wide, b.pitch, narrower, b.outputs * b.height)
            plane = b.height * b.pitch
            for colour in range(b.outputs):  # the adjoint of an interpolation keeps sums
                summed = stages.add_up(at(wide, colour * plane), plane // LANES, LANES)
                memory[b.bias + colour] = lanes.total(summed)
            pixel_pitch, output_pitch = 1, pixels
        stages.unfold(memory, gradient, b, pixel_pitch, output_pitch)
    first = blocks[0]
    span, pixels = first.span, first.height * first.width
    for lane in range(0, span, LANES):
        out, back = at(gradient, lane), at(memory, first.hidden + lane)
        stages.product((out, span), splat(0), (latent, 1, inputs), (back, span), inputs, pixels)


@stage
def _adam(weights: Pointer, size: int, rate: float, square_scale: float) -> None:
    gradients, means, squares = at(weights, size), at(weights, 2 * size), at(weights, 3 * size)
    for i in range(0, size, LANES):
        gradient = load(gradients, i)
        # A dead unit's moments would decay into subnormal numbers, which are slow.
        mean = MEAN_DECAY * load(means, i) + (1 - MEAN_DECAY) * gradient + 1e-20 - 1e-20
        square = SQUARE_DECAY * load(squares, i) + (1 - SQUARE_DECAY) * gradient * gradient
        square = square + 1e-26 - 1e-26
        store(means, i, mean)
        store(squares, i, square)
        step = rate * mean / (lanes.sqrt(square * square_scale) + ROOT_FLOOR)
        store(weights, i, load(weights, i) - step)


@njit(cache=True, nogil=True, error_model="numpy")
def _descend(
    buffer: Floats,
    where: tuple[Any, Floats, Floats, int, int, int, int],
    state: tuple[Floats, Floats, Floats],
    done: int,
    rates: Floats,
    results: tuple[Floats, Floats],
) -> None:
    blocks, places, pixel_places, size, latent, target, inputs = where
    (weights, moments, targets), (images, losses) = state, results
    memory, last = lanes.address(buffer), blocks[len(blocks) - 1]
    gradient, means, squares = at(memory, size), at(memory, 2 * size), at(memory, 3 * size)
    code, wanted, logits = at(memory, latent), at(memory, target), at(memory, last.next_hidden)
    padded, pixels = last.outputs * last.next_height * last.pitch, len(pixel_places)
    for run in range(len(weights)):
        for i in range(0, 4 * size, LANES):  # a run that diverged leaves NaNs in the padding
            store(memory, i, splat(0))
        for i in range(len(places)):
            memory[places[i]] = weights[run, i]
            means[places[i]], squares[places[i]] = moments[run, 0, i], moments[run, 1, i]
        for i in range(pixels):
            wanted[pixel_places[i]] = targets[run, i]

        mean_left, square_left = MEAN_DECAY**done, SQUARE_DECAY**done
        _forward(memory, blocks, code, inputs)
        for step in range(len(rates)):
            losses[run, step] = stages.compare(logits, wanted, padded, pixels)
            _backward(memory, gradient, blocks, code, inputs)
            mean_left, square_left = mean_left * MEAN_DECAY, square_left * SQUARE_DECAY
            _adam(memory, size, rates[step] / (1 - mean_left), 1 / (1 - square_left))
            _forward(memory, blocks, code, inputs)

        for i in range(0, padded, LANES):
            store(logits, i, stages.sigmoid(load(logits, i)))
        for i in range(pixels):
            images[run, i] = logits[pixel_places[i]]
        for i in range(len(places)):
            weights[run, i] = memory[places[i]]
            moments[run, 0, i], moments[run, 1, i] = means[places[i]], squares[places[i]]


def descend(
    layout: Any,
    latent: Floats,
    weights: Floats,
    moments: Floats,
    targets: Floats,
    *,
    done: int,
    rates: Floats,
) -> tuple[Floats, Floats]:
    """`weights`, `moments` and `targets` are float32."""
    blocks, template, places, pixel_places, size, code, target = plan(layout.tobytes())
    runs, count = len(weights), len(places)
    expected = (runs, count), (runs, 2, count), (runs, len(pixel_places))
    if (weights.shape, moments.shape, targets.shape) != expected:
        raise ValueError(f"the weights, moments and targets must have shapes {expected}")
    spare = np.empty(len(template) + LANES, np.float32)
    buffer = spare[-spare.ctypes.data // 4 % LANES :][: len(template)]  # on a cache line
    buffer[:] = template
    buffer[code : code + latent.size] = latent.ravel()
    images, losses = np.empty(targets.shape, np.float32), np.empty((runs, len(rates)))
    where = blocks, places, pixel_places, size, code, target, int(layout[0, 2])
    _descend(buffer, where, (weights, moments, targets), done, rates, (images, losses))
    return images, losses
