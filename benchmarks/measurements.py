"""Recovery from masks and coded diffraction: python benchmarks/measurements.py IMAGE [SIDE]."""

import sys
import time
from pathlib import Path

import numpy as np

import priorcheck as pc
from priorcheck.empirical.readers.images import load_truth

side = int(sys.argv[2]) if sys.argv[2:] else 64
image, rng = load_truth(Path(sys.argv[1]), (side, side)), np.random.default_rng(0)
frequency = np.hypot(*np.indices(image.shape) - side // 2) / side
mri = pc.fourier_mask(rng.random(image.shape) * frequency**1.2 < 0.07)
x, D = image.ravel(), pc.Decoder.for_image(image.shape)
print(f"the decoder fitted to the image: nMSE {pc.nmse(pc.fit(D, image).signal, x):.2g}")
print(f"zero filling: nMSE {pc.nmse((mri.H @ (mri @ x)).real, x):.2g}")
for A, model, method in [
    (mri, "linear", "net-pgd"),
    (mri, "linear", "tv"),
    (pc.coded_diffraction(image.shape, 1), "magnitude", "net-pgd"),
    (pc.coded_diffraction(image.shape, 4), "magnitude", "net-pgd"),
]:
    start = time.process_time()
    found = pc.solve(A, A @ x if model == "linear" else abs(A @ x), D, model, method=method)
    error, seconds = pc.nmse(found.signal, x, model), time.process_time() - start
    print(f"{A}, {method}: {found.status}, nMSE {error:.2g}, {seconds:.1f} CPU s")
