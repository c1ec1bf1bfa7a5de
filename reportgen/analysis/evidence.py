"""What the checks and the account of the market are drawn from, beside the results so far."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np
from msgspec import Struct

from reportgen.pricing.attempts import Attempt
from reportgen.pricing.rows import Floats, Index
from reportgen.study import Study
from reportgen.tables.table import Table


class Priced(Struct, frozen=True):
    """Positions of rows, and their prices from models that had not seen them."""

    index: Index
    prices: Floats

    @classmethod
    def of(cls, attempts: Sequence[Attempt]) -> Self:
        """The rows that these attempts held out."""
        index = np.concatenate([attempt.split.test for attempt in attempts])
        return cls(index, np.concatenate([attempt.prices for attempt in attempts]))


class Evidence(Struct, frozen=True, kw_only=True, dict=True):
    """Positions are the table's."""

    table: Table
    study: Study
    today: date
    # The test rows of the shuffled or ordered split.
    test: Priced
    # Every row that a fold or the test held out, each once: all rows, unless the table is large.
    held_out: Priced
    # Each row's price restated to the table's latest date; the price itself without an index.
    restated: Floats
    # Whether any category had enough rows to be judged on its own.
    segments_judged: bool

    @cached_property
    def typical_price(self) -> float:
        """The median of the restated prices."""
        return float(np.median(self.restated))
