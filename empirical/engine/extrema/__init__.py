"""The supremum and the infimum of a function that the user wrote."""
