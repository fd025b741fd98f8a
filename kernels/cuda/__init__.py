"""CUDA twins, for the work in which launches would dominate array code."""
