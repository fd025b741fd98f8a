"""How a signal is measured: an operator, and a loss that compares its output with the data."""
