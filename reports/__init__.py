"""Results into figures, HTML and terminal tables. Measures nothing."""
