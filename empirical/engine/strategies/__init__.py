"""Reading a Hypothesis strategy as a domain, and drawing from it by given choices."""
