"""The one validated, frozen settings object. Cheap to import: an idle tick loads it."""

from reportgen.study.loading import load_study, make_study
from reportgen.study.model import Study

__all__ = ["Study", "load_study", "make_study"]
