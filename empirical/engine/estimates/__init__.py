"""Expectations and probabilities as sides of a comparison. docs/estimates.md gives the rules."""
