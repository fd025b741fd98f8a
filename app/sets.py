"""Sets of vectors and matrices, as strategies for `forall` and as domains for `supremum`."""

from priorcheck.empirical.engine.strategies.sets import ball, box, orthogonal, psd, sparse, sphere

__all__ = ["ball", "box", "orthogonal", "psd", "sparse", "sphere"]
