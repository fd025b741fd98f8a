"""Arrays in, arrays out.

`reference` is plain float64 NumPy, `jit` holds its Numba twins under the same names, and `exact`
settles what float64 cannot, in rationals and balls.
"""
