import sys

import numpy as np
import psutil
import pytest

import priorcheck as pc
from priorcheck.empirical.runtime import memory

G, A = pc.Generator.gaussian([20_000, 2, 3]), np.ones((2, 3))
D = pc.Decoder.for_image((128, 128))
TOO_LARGE = {
    "a network of widths": lambda: pc.Generator.gaussian([10**6, 10**6]),
    "an upsampler": lambda: pc.Decoder.random(10**4, [3, 3], 10**8),
    "a Jacobian": lambda: G.jacobian(np.ones(20_000)),
    "exact slopes": lambda: pc.wdc(A, after=G),
    "enclosing the range": lambda: pc.rec_slack(A, G),
    "looking for dead units": lambda: pc.inspect(G),
    "the tangent space": lambda: pc.phase_error(np.ones((1, 128**2)), D, D.random_weights()),
}


@pytest.mark.parametrize("cause", TOO_LARGE)
def test_a_size_that_cannot_fit_is_refused(monkeypatch, cause):
    assert memory.installed() > 2**28
    monkeypatch.setattr(memory, "installed", lambda: 2**29)
    with pytest.raises(ValueError, match=f"{cause}.* GiB of memory, but this machine has 0.5"):
        TOO_LARGE[cause]()


def _in_a_batch():
    return pc.Generator.gaussian([2, 20_000])(np.ones((20_000, 2)))


PAST_A_LIMIT = {
    "a network of widths": lambda: pc.Generator.gaussian([2, 5000, 5000]),
    "a latent of shape": lambda: pc.Decoder.random(4, [10**8, 3], 16),
    "a latent of 512": lambda: pc.Decoder.for_image((1024, 1024), [512, 512]),
    "a decoder with": lambda: pc.Decoder.random(4, [10**4, 10**4], 16),
    "W1": lambda: pc.Generator([np.broadcast_to(1.0, (9000, 9000))]),
    "a batch": _in_a_batch,
    "a DCT": lambda: pc.subsampled_dct(10, 10**8),
    "A as a dense": lambda: pc.rec(pc.subsampled_dct(9000, 9000), pc.Generator.gaussian([2, 9000])),
    "inspect": lambda: pc.inspect(pc.Generator.gaussian([1, 2 * 10**6])),
}


@pytest.mark.skipif(sys.platform != "linux", reason="it reads what the process holds from /proc")
@pytest.mark.parametrize("kind", ["AS", "DATA"])
@pytest.mark.parametrize("cause", PAST_A_LIMIT)
def test_a_limit_on_the_process_counts_what_it_already_holds(cause, kind):
    import resource

    held, limit = psutil.Process().memory_info(), getattr(resource, f"RLIMIT_{kind}")
    before = resource.getrlimit(limit)
    resource.setrlimit(limit, ((held.vms if kind == "AS" else held.data) + 2**29, before[1]))
    try:
        assert memory.allowed() == pytest.approx(2**29, 0.05)
        with pytest.raises(ValueError, match=f"{cause}.* needs .*memory"):
            PAST_A_LIMIT[cause]()
        assert pc.Generator.gaussian([2, 500, 500]).output_dim == 500
    finally:
        resource.setrlimit(limit, before)
