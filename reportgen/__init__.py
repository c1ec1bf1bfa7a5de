"""Turn a table of prices into a narrative HTML and PDF report."""

from reportgen.errors import InputError, ReportgenError
from reportgen.version import VERSION as __version__
lazy from reportgen.api import analyze, fit, load_pricer, load_results, write_report
lazy from reportgen.pricing.pricer import Pricer
lazy from reportgen.regressor import PriceRegressor
lazy from reportgen.results import Results
lazy from reportgen.study import Study, load_study, make_study

__all__ = [
    "InputError",
    "PriceRegressor",
    "Pricer",
    "ReportgenError",
    "Results",
    "Study",
    "__version__",
    "analyze",
    "fit",
    "load_pricer",
    "load_results",
    "load_study",
    "make_study",
    "write_report",
]
