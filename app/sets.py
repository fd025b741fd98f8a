"""Sets of vectors and matrices, as strategies for `forall` and as domains for `supremum`."""

from priorcheck.empirical.engine.strategies.sets import ball, box, orthogonal, psd, sparse, sphere
from priorcheck.signatures import readable

__all__ = ["ball", "box", "orthogonal", "psd", "sparse", "sphere"]

for _name in __all__:
    readable(globals()[_name])
