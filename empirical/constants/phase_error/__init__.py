"""The error that wrong signs put into a phase-retrieval step. See docs/phase-error.md."""
