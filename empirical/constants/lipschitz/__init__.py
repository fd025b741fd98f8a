"""The Lipschitz constant of a generator. docs/lipschitz.md has the arguments."""
