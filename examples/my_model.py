"""Photon counts: a Poisson model of your own, a solver of your own, and the landscape of its loss."""

import numpy as np

import priorcheck as pc

BACKGROUND = 1.0  # photons that every detector counts in the dark


class Poisson(pc.Model):
    def measure(self, t):
        return t + BACKGROUND  # the mean count

    def loss(self, t, y):
        return (t + BACKGROUND - y * np.log(t + BACKGROUND)).sum(-1)

    def gradient(self, t, y):
        return 1 - y / (t + BACKGROUND)


def pgd(problem, step):
    x = problem.start
    while True:
        x = problem.project(x - step * problem.gradient(x))
        yield x


if __name__ == "__main__":
    rng, model = np.random.default_rng(0), Poisson()
    G, x0 = pc.Generator.gaussian([2, 50, 200]), [1, 0.6]
    A = 500.0 * (rng.random((80, 200)) < 0.05)  # each detector sees a few pixels
    y = rng.poisson(model.measure(A @ G(x0)))

    for options in ({}, {"method": pgd, "step": 2e-6}):
        found = pc.solve(A, y, G, model, **options)
        print(f"{found.method}: {found.status}, nMSE {pc.nmse(found.signal, G(x0)):.2g}")

    land = pc.landscape(G, y, x0, matrix=A, model=model, radius=3)
    print(land.note)
    pc.plot(land, view=["contours", "surface"], path=found).savefig("poisson.png")
