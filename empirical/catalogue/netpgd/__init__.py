"""Jagatap and Hegde on untrained decoders and Net-PGD."""

import priorcheck as pc

PAPER = pc.Paper(
    "netpgd",
    "Net-PGD",
    "G. Jagatap and C. Hegde, Algorithmic Guarantees for Inverse Imaging with Untrained "
    "Network Priors (arXiv 1906.08763, the version with appendices A to D)",
)
ORDER = "lemma1 corollary1 corollary2 lemma2 theorem1 theorem2 experiments".split()
