"""The weights that PyTorch's spectral norm and weight norm give at inference."""

from collections.abc import Mapping

import numpy as np

from priorcheck.empirical.readers.limits import Refusal

CHANCE = (
    1e-4  # that vectors which belong to one side of a square layer fit the other so much better
)


def _misfit(weight: np.ndarray, u: np.ndarray, v: np.ndarray) -> float:
    """A step of the power iteration leaves u along Wv, or v along Wᵀu."""
    pairs = (u, weight @ v), (v, u @ weight)
    return min(float(np.linalg.norm(x - y / np.linalg.norm(y))) for x, y in pairs)


def _spectral(weight: np.ndarray, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """The file does not record `dim`, which says whether u and v belong to W or to Wᵀ."""
    sides = [x for x in (weight, weight.T) if x.shape == (len(u), len(v))] or [weight]
    sides.sort(key=lambda x: _misfit(x, u, v))
    best, other = sides[0], sides[-1]
    norm, ratio = u @ best @ v, min(CHANCE ** (1 / max(len(u) - 1, 1)), 0.5)
    agree = abs(u @ other @ v - norm) <= 1e-7 * abs(norm)
    if not agree and not _misfit(best, u, v) < ratio * _misfit(other, u, v):
        raise Refusal(
            "a square layer is under a spectral norm whose vectors do not show its `dim`. Load the "
            "weights into their module and call Generator.from_torch(module, latent_shape)"
        )
    return weight / norm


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
