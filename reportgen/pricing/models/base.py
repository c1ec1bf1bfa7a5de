"""What every model is given, and what it must do."""

from typing import ClassVar, NamedTuple, Self

import numpy as np
from msgspec import Struct

from reportgen.pricing.models.linear import Linear
from reportgen.pricing.rows import Floats, Matrix, Part, Rows

# The models that look rows up hold the first so many, which bounds the size of a model file.
MOST_KEPT = 150_000


class Training(Struct, frozen=True, kw_only=True):
    """The rows to learn from. `rows` are distinct and prepared, and `raw` as in the table."""

    raw: Rows
    rows: Rows
    # The price at the table's end, or its logarithm.
    outcome: Floats
    log_price: bool
    weights: Floats
    linear: Linear
    # The linear model's outcome for each row, and the part of it that the rising sizes make.
    fitted: Floats
    sizes: Floats
    depth: int
    seed: int


class Asked(Struct, frozen=True, kw_only=True):
    """The rows to price, with the linear model's outcome for them and the rising sizes' part."""

    raw: Matrix
    x: Matrix
    linear: Floats
    sizes: Floats
    # What sizes beyond the table add to the outcome, and the market's level on each row's day.
    beyond: Floats
    level: Floats
    # That level for the days past the table's end, and 1 for the others.
    carried: Floats


class Answer(NamedTuple):
    """A line of prices for each setting that the plan leaves open, and each row's doubt.

    A doubt is a variance of the log price, on top of the usual one.
    """

    path: Floats
    doubts: Floats


class Model(Part, frozen=True, tag_field="model"):
    """One way to price. Its tag is its id in the results."""

    # The values of its one setting, among which cross-validation chooses.
    choices: ClassVar[tuple[int, ...]] = (0,)
    # A member of the blend learns the outcome. Any other model learns the raw rows' prices.
    member: ClassVar[bool] = False
    # A yardstick is never recommended.
    yardstick: ClassVar[bool] = False

    @classmethod
    def fit(cls, training: Training, most: int) -> Self:
        """Learn enough for any setting up to `most`."""
        raise NotImplementedError

    @classmethod
    def choose(cls, errors: Floats) -> int:
        """The setting to use, given the error of each choice."""
        return cls.choices[int(errors.argmin())]

    def path(self, asked: Asked, choices: tuple[int, ...]) -> Floats:
        """One line of estimates for each choice."""
        raise NotImplementedError

    def answer(self, asked: Asked, choices: tuple[int, ...]) -> Answer:
        """The `path`, with doubts if the model can tell them."""
        return Answer(self.path(asked, choices), np.zeros(len(asked.x)))
