def trial(rng, n):
    return n**2 * rng.uniform(1, 1.1)
