"""What we measure: priors, their constants, and claims about them."""
