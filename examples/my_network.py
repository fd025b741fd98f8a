"""Does the theory apply to my network and my matrix?  Stand-ins take the place of your files."""

import numpy as np

import priorcheck as pc

rng = np.random.default_rng(0)
W1, W2 = rng.normal(size=(64, 2)), rng.normal(size=(256, 64)) / 8
np.savez("network.npz", W1=W1, b1=rng.normal(size=64), W2=W2)
np.savetxt("matrix.csv", rng.normal(size=(80, 256)), delimiter=";")

G = pc.load_generator("network.npz", output="sigmoid")
A = pc.load_matrix("matrix.csv")
for hypothesis in pc.inspect(G).hypotheses:
    print(f"{hypothesis.theorem} needs {hypothesis.needs}: {hypothesis.outcome}")
print(pc.rec(A / np.sqrt(80), G, over="differences", radius=3))
