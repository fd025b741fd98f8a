def trial(rng, n, method):
    first = rng.random()
    return {"nmse": n ** (-0.5 if method == "slow" else -2) * (1 + first / 100), "ok": first < n / 100}
