"""Arrays in, arrays out.

`layers` and `activations` make up the networks. `reference` holds the searches' kernels in float64
NumPy, and `jit` and `cuda` their twins under the same names. `exact` settles what float64 cannot,
and `reals` runs whole functions in ball arithmetic. `interrupts` gets a Ctrl-C through them all.
"""
