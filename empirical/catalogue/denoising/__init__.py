"""Heckel, Huang, Hand and Voroninski on denoising with a network."""

import priorcheck as pc

PAPER = pc.Paper(
    "denoising",
    "Denoising",
    "R. Heckel, W. Huang, P. Hand and V. Voroninski, Rate-Optimal Denoising with Deep Neural "
    "Networks (arXiv 1805.08855v2, in an automatic conversion of its source)",
)
ORDER = "proposition1 noise theorem2".split()
