"""Bora, Jalal, Price and Dimakis on compressed sensing with a generator."""

import priorcheck as pc

PAPER = pc.Paper(
    "bora",
    "Compressed sensing with a generator",
    "A. Bora, A. Jalal, E. Price and A. G. Dimakis, Compressed Sensing using Generative Models "
    "(arXiv 1703.03208v1)",
)
ORDER = "theorems lemma41 lemma42 lemma43 lemma85".split()
