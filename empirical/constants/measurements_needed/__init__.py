"""How many Gaussian measurements a generator needs. docs/measurements-needed.md explains."""
