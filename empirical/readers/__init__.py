"""Reading users' matrices and networks. A reader never guesses, and no file can run code."""

from priorcheck.empirical.readers.arrays import load_matrix, read_arrays
from priorcheck.empirical.readers.networks import load_generator, load_prior

__all__ = ["load_generator", "load_matrix", "load_prior", "read_arrays"]
