"""Hand, Leong and Voroninski on phase retrieval. Ids with `long` are from the long version."""

import priorcheck as pc

PAPER = pc.Paper(
    "phase",
    "Phase retrieval",
    "P. Hand, O. Leong and V. Voroninski, Phase Retrieval Under a Generative Prior "
    "(arXiv 1807.04261v1), and its long version, Compressive Phase Retrieval: Optimal Sample "
    "Complexity with Deep Generative Priors (arXiv 2008.10579v1)",
)
ORDER = "theorems landscapes descent rrcp continuity bounds gradient zeros".split()
