"""From a framework's operations to a chain of layers, by running them on a symbolic latent."""
