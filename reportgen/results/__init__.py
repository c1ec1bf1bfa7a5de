"""The frozen results that the analysis returns and the renderer reads. Needs no NumPy."""

from reportgen.results.comparison import compare
from reportgen.results.overview import Overview
from reportgen.results.report import Results
from reportgen.results.storage import from_json, to_json

__all__ = ["Overview", "Results", "compare", "from_json", "to_json"]
