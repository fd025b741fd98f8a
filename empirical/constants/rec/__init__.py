"""Set-restricted eigenvalue constants. See docs/rec.md."""
