"""Recovering a signal from its measurements. No solver ever sees the true signal."""
