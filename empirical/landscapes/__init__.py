"""The landscape of the one-bit risk: stationary points, the global minimum, descent."""
