import numpy as np

import priorcheck as pc

G, D = pc.Generator.gaussian([2, 4, 6]), pc.Decoder.random(3, [2, 1], 6)
A = np.random.default_rng(0).normal(size=(3, 6))


@pc.claim("draft.solved", cases=[{"A": A, "G": G, "D": D}])
def solved(A, G, D):
    """Everything is small."""
    found = pc.solve(A, A @ G([1, 2]), G, effort="quick")
    pc.assume(pc.at_least(pc.phase_error(A, D, D.random_weights(), effort="quick"), -1))
    pc.assume(pc.at_least(pc.wdc(G.weights[1], effort="quick"), 0.1))
    return [pc.at_most(pc.rec(A, G), 0.01), pc.at_most(np.linalg.norm(found.signal), 0.01)]
