"""scikit-learn and LightGBM, loaded without the many parts of them that no model here uses."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from reportgen.errors import ReportgenError
from reportgen.system import install_line

__all__ = [
    "DecisionTreeRegressor",
    "RepeatedKFold",
    "ShuffleSplit",
    "clone",
    "config_context",
    "load_lightgbm",
]


def _can_wait(importer: str | None, imported: str, _names: object) -> bool:
    """What scikit-learn takes from SciPy, and what its subpackages only pass on."""
    if not importer or not importer.startswith("sklearn."):
        return False
    passes_on = importer.count(".") == 1 and hasattr(sys.modules[importer], "__path__")
    return passes_on or imported.startswith("scipy")


@contextmanager
def _sparingly() -> Iterator[None]:
    """Have Python put those imports off to their first use, which saves half a second."""
    mode, chooser = sys.get_lazy_imports(), sys.get_lazy_imports_filter()
    sys.set_lazy_imports_filter(_can_wait)
    sys.set_lazy_imports("all")
    try:
        yield
    finally:
        sys.set_lazy_imports(mode)
        sys.set_lazy_imports_filter(chooser)


with _sparingly():
    from sklearn import clone, config_context
    from sklearn.model_selection import RepeatedKFold, ShuffleSplit
    from sklearn.tree import DecisionTreeRegressor


def load_lightgbm() -> ModuleType:
    """LightGBM, which would otherwise load all of that itself."""
    try:
        import lightgbm
    except OSError:
        raise ReportgenError(f"OpenMP is missing. To get it: {install_line()}") from None
    return lightgbm
