"""Claims as data, and the attacks and tests that compute their verdicts."""
