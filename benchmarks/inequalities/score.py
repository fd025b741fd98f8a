"""Proofs of 40 inequalities:  python benchmarks/inequalities/score.py [first] [second] [alone]

With `alone`, only the prover runs, and not the attack that comes before it.
"""

import statistics
import sys
import time

import listed

import priorcheck as pc
from priorcheck.empirical.engine.proving import prove


def claim_of(name, strategies, sides, k):
    body = [
        lambda x: pc.at_most(*sides(k, x)),
        lambda x, y: pc.at_most(*sides(k, x, y)),
        lambda x, y, z: pc.at_most(*sides(k, x, y, z)),
    ][len(strategies) - 1]
    return pc.claim(name, forall=dict(zip("xyz", strategies, strict=False)))(body)


def verdict(claim, alone):
    return ("proved" if prove(claim) else "open") if alone else pc.check(claim).verdict


def main(arguments: list[str]) -> None:
    alone = "alone" in arguments
    for half in [word for word in arguments if word != "alone"] or ["first", "second"]:
        proved, refuted, wrong, seconds = 0, 0, 0, []
        for name, entry in getattr(listed, half.upper()).items():
            start = time.process_time()
            true = verdict(claim_of(name, *entry, 1), alone)
            seconds.append(time.process_time() - start)
            twin = claim_of(name, *entry, 1.001)
            false = verdict(twin, alone)
            proved += true == "proved"
            refuted += false == "refuted"
            wrong += bool(prove(twin))  # asked directly, since the attack would shield it
            print(f"  {name}: {true} in {seconds[-1]:.2f} s; twin {false}", flush=True)
        print(
            f"{half}: {proved} of {len(seconds)} proved, median {statistics.median(seconds):.2f} s; "
            f"twins: {refuted} refuted, {wrong} proved"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
