"""Grids of sizes times many draws: running them, storing them, and fitting laws to them."""
