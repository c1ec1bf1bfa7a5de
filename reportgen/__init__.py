"""Turn a table of prices into a narrative HTML and PDF report."""

from importlib import import_module
from typing import TYPE_CHECKING

from reportgen.errors import InputError, ReportgenError
from reportgen.version import VERSION as __version__

if TYPE_CHECKING:
    from reportgen.api import analyze, fit, load_pricer, load_results, write_report
    from reportgen.pricing.pricer import Pricer
    from reportgen.regressor import PriceRegressor
    from reportgen.results import Results
    from reportgen.study import Study, load_study, make_study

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

_HOMES = {"Results": "results", "Study": "study", "load_study": "study", "make_study": "study"}
_HOMES |= {"Pricer": "pricing.pricer", "PriceRegressor": "regressor"}


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> object:
    """Import on first use, so that the command starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
    return getattr(import_module(f"reportgen.{_HOMES.get(name, 'api')}"), name)
