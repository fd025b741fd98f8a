import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from flint import ctx

from priorcheck.theory.precision import precision


def test_a_proof_waits_for_another_threads_precision_to_end():
    seen, started = [], threading.Event()

    def prove():
        started.set()
        with precision(53):
            seen.append(ctx.prec)
        return True

    with ThreadPoolExecutor(1) as pool:
        with precision(600):
            proof = pool.submit(prove)
            started.wait()
            with pytest.raises(TimeoutError):
                proof.result(0.2)
        assert proof.result()
    assert seen == [ctx.prec] == [53]


def test_nothing_else_sets_the_precision():
    root = Path(__file__).parents[2]
    tops = ("app", "reports", "empirical", "kernels", "theory")
    files = [path for top in tops for path in (root / top).rglob("*.py")]
    assert [path.name for path in files if b"workprec" in path.read_bytes()] == ["precision.py"]
