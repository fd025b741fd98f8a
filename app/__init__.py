"""Check the theorems of inverse problems with ReLU-network priors.

The public names are listed in `__init__.pyi` and load on first use, so that the command line
starts without a numerical library.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
