"""Qiu, Wei and Yang on one-bit recovery with a generator."""

import priorcheck as pc

PAPER = pc.Paper(
    "onebit",
    "One-bit recovery",
    "S. Qiu, X. Wei and Z. Yang, Robust One-Bit Recovery via ReLU Generative Networks: "
    "Improved Statistical Rate and Global Landscape Analysis (the short version)",
)
ORDER = "angles wdc gradient theorem21 remark22 dither hypotheses theorem22 theorem23".split()
