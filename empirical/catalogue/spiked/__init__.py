"""Cocola, Hand and Voroninski on spiked matrices with a generator as the prior."""

import priorcheck as pc

PAPER = pc.Paper(
    "spiked",
    "Spiked matrices",
    "J. Cocola, P. Hand and V. Voroninski, Nonasymptotic Guarantees for Spiked Matrix Recovery "
    "with Generative Priors (arXiv 2006.07953v2)",
)
ORDER = "theorem3 landscapes concentration zeros values wigner wishart".split()
