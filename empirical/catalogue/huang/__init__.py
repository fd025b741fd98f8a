"""Huang, Hand, Heckel and Voroninski on subgradient descent with negation."""

import priorcheck as pc

PAPER = pc.Paper(
    "huang",
    "Subgradient descent with negation",
    "W. Huang, P. Hand, R. Heckel and V. Voroninski, A Provably Convergent Scheme for Compressive "
    "Sensing under Random Generative Priors (arXiv 1812.04176v1)",
)
ORDER = "theorem31 measured sizes gradient origin rho losses lipschitz".split()
