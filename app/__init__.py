"""Check the theorems of inverse problems with ReLU-network priors.

The examples in the docstrings assume `import numpy as np` and `import priorcheck as pc`.

The public names are listed in `__init__.pyi` and load on first use, so that the command line
starts without a numerical library.
"""

import lazy_loader

from priorcheck.signatures import readable

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    return globals().setdefault(name, readable(_load(name)))
