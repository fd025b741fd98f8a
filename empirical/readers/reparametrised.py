"""The weights that PyTorch's spectral norm and weight norm give at inference."""

from collections.abc import Mapping

import numpy as np


def _spectral(weight: np.ndarray, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    return weight / (u @ weight @ v)


def _by_length(v: np.ndarray, length: np.ndarray) -> np.ndarray:
    axes = tuple(i for i in range(2) if not length.ndim or length.shape[i] == 1)
    return length * v / np.sqrt(np.sum(v**2, axis=axes, keepdims=True))


_NEW = "parametrizations.weight."
_FORMS = {
    ("weight_orig", "weight_u", "weight_v"): _spectral,
    (f"{_NEW}original", f"{_NEW}0._u", f"{_NEW}0._v"): _spectral,
    ("weight_v", "weight_g"): _by_length,
    (f"{_NEW}original1", f"{_NEW}original0"): _by_length,
}


def plain_weights(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    found = dict(arrays)
    for name, array in arrays.items():
        for parts, combine in _FORMS.items():
            names = [name.removesuffix(parts[0]) + part for part in parts]
            if name.endswith(parts[0]) and array.ndim == 2 and found.keys() >= set(names):
                pieces = [np.asarray(found.pop(piece), float) for piece in names]
                found[name.removesuffix(parts[0]) + "weight"] = combine(*pieces)  # type: ignore[operator]
    return found
