"""Arrays in, arrays out.

`layers` and `activations` make up the networks. `reference` holds the searches' kernels in float64
NumPy, and `jit` and `cuda` their twins under the same names. `exact` settles what float64 cannot.
`interrupts` gets a Ctrl-C through them all.
"""
