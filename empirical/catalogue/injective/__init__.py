"""Puthawala, Kothari, Lassas, Dokmanić and de Hoop on ReLU layers that are one-to-one."""

import priorcheck as pc

PAPER = pc.Paper(
    "injective",
    "Injective networks",
    "M. Puthawala, K. Kothari, M. Lassas, I. Dokmanić and M. de Hoop, Globally Injective ReLU "
    "Networks (Journal of Machine Learning Research 23, 2022, paper 21-0282)",
)
ORDER = "theorem2 lemma3 corollary6 theorem7 theorem8 theorem13".split()
