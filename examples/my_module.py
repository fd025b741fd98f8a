"""From a PyTorch module to a recovered image, a table and a landscape. Put your module in."""

import numpy as np
from torch import manual_seed, nn

import priorcheck as pc

up, _ = nn.ConvTranspose2d, manual_seed(0)
module = nn.Sequential(up(2, 16, 7), nn.ReLU(), up(16, 8, 4, 2, 1), nn.ReLU(), up(8, 1, 4, 2, 1))
G = pc.Generator.from_torch(module.eval(), latent_shape=(2, 1, 1))
A, x = np.random.default_rng(0).normal(size=(50, G.output_dim)) / 50**0.5, G([1, -0.5])
solution = pc.solve(A, A @ x, G)
pc.plot(solution).savefig("recovered.png")
print("nMSE", pc.nmse(solution.signal, x))
print(pc.inspect(G))
pc.plot(pc.landscape(G, x, x0=[1, -0.5])).savefig("landscape.png")
