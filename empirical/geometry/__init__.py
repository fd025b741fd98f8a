"""The linear pieces of a network: sectors, cells, cones, and a subspace that holds them."""
