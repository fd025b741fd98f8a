"""Check the theorems of inverse problems with ReLU-network priors.

The examples in the docstrings assume `import numpy as np` and `import priorcheck as pc`.

The public names are listed in `__init__.pyi` and load on first use, so that the command line
starts without a numerical library.
"""

import lazy_loader

from priorcheck.displaying import add_html_forms
from priorcheck.signatures import readable

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    item = readable(_load(name))
    add_html_forms()
    return globals().setdefault(name, item)
