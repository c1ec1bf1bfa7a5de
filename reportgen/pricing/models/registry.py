"""The built-in models, in the report's order."""

from typing import get_args

from reportgen.pricing.models.base import Model
from reportgen.pricing.models.boosting import Boosting
from reportgen.pricing.models.kriging import Kriging
from reportgen.pricing.models.nearest import Nearest
from reportgen.pricing.models.simple import Curves, Mean, Median
from reportgen.pricing.models.tree import Tree

# To add a model, name its class here.
BuiltIn = Median | Mean | Tree | Curves | Nearest | Kriging | Boosting

MODELS: dict[str, type[Model]] = {kind.__struct_config__.tag: kind for kind in get_args(BuiltIn)}
BLEND = "blend"
RESERVED = (*MODELS, BLEND)
