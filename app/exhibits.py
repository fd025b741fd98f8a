"""What a claim's `exhibit=` and `sharp=` hand to the report: rows of a table, and charts."""

from priorcheck.empirical.runtime.exhibits import Chart, Exhibit, Row, Series, Shading
from priorcheck.signatures import readable

__all__ = ["Chart", "Exhibit", "Row", "Series", "Shading"]

for _name in __all__:
    readable(globals()[_name])
