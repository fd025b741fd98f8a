"""Hand and Voroninski on the landscape of compressed sensing with a random generator."""

import priorcheck as pc

PAPER = pc.Paper(
    "hand",
    "Global guarantees for generative priors",
    "P. Hand and V. Voroninski, Global Guarantees for Enforcing Deep Generative Priors by "
    "Empirical Risk (arXiv 1705.07576v3)",
)
ORDER = "theorem4 angles lemma8 lemma10 ramps isometry".split()
