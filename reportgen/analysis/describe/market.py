"""The account of the market."""

from reportgen.analysis.evidence import Evidence
from reportgen.results import Results


def describe_market(results: Results, evidence: Evidence) -> Results:
    """The results with their effects, areas and map."""
    return results
