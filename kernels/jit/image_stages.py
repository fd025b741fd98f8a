"""The stages of the fused image decoder. `image_plan` describes the memory that they work on.

Numba's cache watches only `image_decoder.py`: after editing this file, delete `__pycache__`.
"""

import math
from typing import Any

from numba import njit

from priorcheck.kernels.jit import lanes
from priorcheck.kernels.jit.image_plan import BAND
from priorcheck.kernels.jit.lanes import LANES, Pointer, Vector, at, load, splat, store
from priorcheck.kernels.layers import VARIANCE_FLOOR

Block = Any  # a record of `image_plan.BLOCK`

# Called from compiled code only, so they need no entry from Python, which is slow to build.
stage = njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
small_stage = njit(
    error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True
)

Rows = tuple[Pointer, int]  # with the pitch from one row to the next
Grid = tuple[Pointer, int, int]  # with the pitches of its two axes


@stage
def product(
    result: Rows, start: Vector, numbers: Grid, vectors: Rows, rows: int, terms: int
) -> None:
    """out[i] = start + Σ_k left[i, k]·right[k], for numbers on the left and vectors on the right."""
    (out, out_pitch), (left, row_pitch, term_pitch), (right, right_pitch) = result, numbers, vectors
    whole = rows - rows % 5
    for i in range(0, whole, 5):  # five sums hide the latency, and fit in AVX2's registers
        a = b = c = d = e = start
        for k in range(terms):
            vector, column = load(right, k * right_pitch), at(left, i * row_pitch + k * term_pitch)
            a += column[0] * vector
            b += column[row_pitch] * vector
            c += column[2 * row_pitch] * vector
            d += column[3 * row_pitch] * vector
            e += column[4 * row_pitch] * vector
        store(out, i * out_pitch, a)
        store(out, (i + 1) * out_pitch, b)
        store(out, (i + 2) * out_pitch, c)
        store(out, (i + 3) * out_pitch, d)
        store(out, (i + 4) * out_pitch, e)
    for i in range(whole, rows):
        a, b, c, d = start, splat(0), splat(0), splat(0)
        for k in range(terms):
            a, b, c, d = (
                b,
                c,
                d,
                a + left[i * row_pitch + k * term_pitch] * load(right, k * right_pitch),
            )
        store(out, i * out_pitch, a + b + c + d)


@stage
def stretch(out: Pointer, source: Pointer, taps: Pointer, sizes: tuple[int, int, int, int]) -> None:
    """Interpolate batch × old × length to batch × new × length."""
    batch, old, new, length = sizes
    for i in range(new):
        first, second = int(taps[4 * i]) * length, int(taps[4 * i + 1]) * length
        a, b = splat(taps[4 * i + 2]), splat(taps[4 * i + 3])
        for item in range(batch):
            row, into = at(source, item * old * length), at(out, (item * new + i) * length)
            for j in range(0, length, LANES):
                store(into, j, a * load(row, first + j) + b * load(row, second + j))


@stage
def shrink(out: Pointer, source: Pointer, taps: Pointer, sizes: tuple[int, int, int, int]) -> None:
    """The adjoint of `stretch`, from batch × new × length."""
    batch, old, new, length = sizes
    for i in range(old):
        tap = at(taps, 8 * i)
        p, q = int(tap[0]) * length, int(tap[1]) * length
        r, s = int(tap[2]) * length, int(tap[3]) * length
        a, b, c, d = splat(tap[4]), splat(tap[5]), splat(tap[6]), splat(tap[7])
        for item in range(batch):
            into = at(out, (item * old + i) * length)
            for j in range(0, length, LANES):
                row = at(source, item * new * length + j)
                store(
                    into,
                    j,
                    a * load(row, p) + b * load(row, q) + c * load(row, r) + d * load(row, s),
                )


@stage
def resample_rows(
    out: Pointer, out_pitch: int, source: Pointer, pitch: int, bands: Pointer, rows: int
) -> None:
    """Multiply each row by a banded matrix.

    A row's last vector may spill into the next row, so the vectors are written last to first.
    """
    for vector in range((out_pitch - 1) // LANES, -1, -1):
        band = at(bands, vector * BAND)
        into, left, right = at(out, vector * LANES), at(source, int(band[0])), at(band, LANES)
        product((into, out_pitch), splat(0), (left, pitch, 1), (right, LANES), rows, int(band[1]))


@stage
def rectify(memory: Pointer, block: Block, source: Pointer, taps: Pointer) -> None:
    """Interpolate `source` to the hidden layer's height, apply the ReLU, and take the statistics."""
    pixels, length = block.height * block.width, block.width * block.span
    span = block.span
    for lane in range(0, span, LANES):
        sums = squares = splat(0)
        for y in range(block.height):  # summed by rows, which keeps rounding small
            tap, row = at(taps, 4 * y), at(memory, block.hidden + y * length)
            first, second = at(source, int(tap[0]) * length), at(source, int(tap[1]) * length)
            a, b = splat(tap[2]), splat(tap[3])
            row_sums = row_squares = splat(0)
            for j in range(lane, length, span):
                value = lanes.maximum(a * load(first, j) + b * load(second, j), 0)
                store(row, j, value)
                row_sums += value
                row_squares += value * value
            sums += row_sums
            squares += row_squares
        mean = sums / pixels
        variance = lanes.maximum(squares / pixels - mean * mean, 0)
        store(memory, block.mean + lane, mean)
        store(memory, block.inverse_spread + lane, 1 / lanes.sqrt(variance + VARIANCE_FLOOR))


@stage
def fold(memory: Pointer, block: Block) -> None:
    """Batch norm and the next convolution as one matrix and one bias."""
    for output in range(block.outputs):
        bias = splat(0)
        for lane in range(0, block.span, LANES):
            channel = at(memory, lane)
            scale = load(channel, block.gain) * load(channel, block.inverse_spread)
            row = load(channel, block.matrix + output * block.span)
            store(channel, block.folded + output * block.span, row * scale)
            bias += row * (load(channel, block.offset) - scale * load(channel, block.mean))
        memory[block.bias + output] = lanes.total(bias)


@stage
def mix_channels(memory: Pointer, block: Block) -> None:
    """The folded convolution, into a hidden layer's layout."""
    hidden, span, pitch = at(memory, block.hidden), block.span, block.pitch
    folded, transposed = at(memory, block.folded), at(memory, block.transposed)
    channels, pixels = block.channels, block.height * block.width
    for output in range(block.outputs):
        for channel in range(channels):
            transposed[channel * pitch + output] = folded[output * span + channel]
    for lane in range(0, pitch, LANES):
        out, bias = at(memory, block.small + lane), load(memory, block.bias + lane)
        product(
            (out, pitch), bias, (hidden, span, 1), (at(transposed, lane), pitch), pixels, channels
        )


@small_stage
def _four_dots(pixel: Pointer, span: int, row: Vector) -> Vector:
    return lanes.merge_twos(
        lanes.merge_ones(load(pixel, 0) * row, load(pixel, span) * row),
        lanes.merge_ones(load(pixel, 2 * span) * row, load(pixel, 3 * span) * row),
    )


@stage
def mix_colours(memory: Pointer, block: Block) -> None:
    """The folded convolution, into one plane per colour: sixteen dot products at a time."""
    pixels, span = block.height * block.width, block.span
    for first in range((pixels - 1) // LANES * LANES, -1, -LANES):  # as in `resample_rows`
        for colour in range(block.outputs):
            value = splat(memory[block.bias + colour])
            for lane in range(0, span, LANES):
                row = load(memory, block.folded + colour * span + lane)
                pixel = at(memory, block.hidden + first * span + lane)
                a, b = _four_dots(pixel, span, row), _four_dots(at(pixel, 4 * span), span, row)
                c = _four_dots(at(pixel, 8 * span), span, row)
                d = _four_dots(at(pixel, 12 * span), span, row)
                value += lanes.merge_eights(lanes.merge_fours(a, b), lanes.merge_fours(c, d))
            store(memory, block.small + colour * pixels + first, value)


@small_stage
def sigmoid(value: Vector) -> Vector:
    """By 2^t = 2^n·2^r with |r| ≤ ½, where a fitted quartic is within 4e-6 of 2^r."""
    power = lanes.minimum(lanes.maximum(value * (-1 / math.log(2)), -40), 40)
    whole = lanes.nearest(power)
    r = power - whole
    quartic = 1 + r * (0.69312194 + r * (0.24023719 + r * (0.05591731 + r * 0.00960046)))
    return 1 / (1 + quartic * lanes.power_of_two(whole))


@stage
def compare(logits: Pointer, target: Pointer, size: int, pixels: int) -> float:
    """The mean squared error. The logits become its gradient."""
    squares, scale = splat(0), splat(2 / pixels)
    for i in range(0, size, LANES):
        value = sigmoid(load(logits, i))
        error = value - load(target, i)
        squares += error * error
        store(logits, i, scale * error * (value - value * value))
    return lanes.total(squares) / pixels


@stage
def unfold(
    memory: Pointer, gradient: Pointer, block: Block, pixel_pitch: int, output_pitch: int
) -> None:
    """From the gradient in `small` to those in W, γ and β, and in the hidden layer, in place.

    `bias` must hold the sum of `small` over the pixels. Batch norm's own gradient then needs no
    pass over them: it follows from that sum and from smallᵀ·hidden.
    """
    pixels, span, outputs = block.height * block.width, block.span, block.outputs
    small = at(memory, block.small)
    for lane in range(0, span, LANES):
        channel, hidden = at(memory, lane), at(memory, block.hidden + lane)
        moment = at(gradient, block.matrix + lane)
        product(
            (moment, span),
            splat(0),
            (small, output_pitch, pixel_pitch),
            (hidden, span),
            outputs,
            pixels,
        )
        gain, offset = load(channel, block.gain), load(channel, block.offset)
        mean, inverse = load(channel, block.mean), load(channel, block.inverse_spread)
        by_gain = by_offset = splat(0)
        for output in range(outputs):
            summed, row = memory[block.bias + output], load(channel, block.matrix + output * span)
            normal = (load(moment, output * span) - summed * mean) * inverse
            store(moment, output * span, gain * normal + summed * offset)
            by_gain += row * normal
            by_offset += row * summed
        store(gradient, block.gain + lane, by_gain)
        store(gradient, block.offset + lane, by_offset)

        scale = gain * inverse / -pixels
        slope = scale * inverse * by_gain
        level = scale * by_offset - slope * mean
        folded = at(channel, block.folded)
        _back_through_relu(
            (hidden, span),
            (slope, level),
            (small, pixel_pitch, output_pitch),
            folded,
            pixels,
            outputs,
        )


@small_stage
def _back_through_relu(
    layer: Rows,
    line: tuple[Vector, Vector],
    errors: Grid,
    folded: Pointer,
    pixels: int,
    outputs: int,
) -> None:
    """hidden ← level + slope·hidden + small·folded where it is positive, four pixels at a time."""
    (hidden, span), (slope, level), (small, pixel_pitch, output_pitch) = layer, line, errors
    for first in range(0, pixels, 4):
        here = at(hidden, first * span)
        p, q, r, s = load(here, 0), load(here, span), load(here, 2 * span), load(here, 3 * span)
        a, b, c, d = level + slope * p, level + slope * q, level + slope * r, level + slope * s
        for output in range(outputs):
            row = load(folded, output * span)
            column = at(small, first * pixel_pitch + output * output_pitch)
            a += column[0] * row
            b += column[pixel_pitch] * row
            c += column[2 * pixel_pitch] * row
            d += column[3 * pixel_pitch] * row
        store(here, 0, lanes.where_positive(p, a))
        store(here, span, lanes.where_positive(q, b))
        store(here, 2 * span, lanes.where_positive(r, c))
        store(here, 3 * span, lanes.where_positive(s, d))


@stage
def add_up(source: Pointer, count: int, pitch: int) -> Vector:
    a = b = c = d = splat(0)
    for i in range(count):
        a, b, c, d = b, c, d, a + load(source, i * pitch)
    return a + b + c + d
