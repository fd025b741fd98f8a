"""The search for a counterexample to a for-all claim."""
