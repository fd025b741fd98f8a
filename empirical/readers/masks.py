"""A mask from a file of arrays, or from an image that is white where it keeps."""

from pathlib import Path

import numpy as np
from PIL import Image

from priorcheck.empirical.readers.arrays import ARRAY_FORMATS, load_named
from priorcheck.empirical.readers.images import load_image
from priorcheck.empirical.readers.labels import Layout

SMUDGE = 0.25  # how far JPEG may have moved a pixel from black or white


def load_mask(path: Path, key: str | None, layout: Layout) -> np.ndarray:
    suffix = path.suffix.lower()
    if suffix in ARRAY_FORMATS or suffix not in Image.registered_extensions():
        return load_named(path, key, "mask", "--key", layout)
    if key is not None or layout != Layout():
        raise ValueError(f"key, header, index and decimal are for arrays, not for {path}")
    image = load_image(path)
    if image.ndim > 2 or np.abs(image - image.round()).max() > SMUDGE:
        raise ValueError(f"{path} has greys or colours; a mask is black, and white where it keeps")
    return image > 0.5
