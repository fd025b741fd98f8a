"""Adam on a crowd, L-BFGS and BFGS, which the searches, solvers and landscapes share."""
