import numpy as np
import pandas as pd
import pytest

from reportgen.study import make_study
from reportgen.tables import read_table

LEVELS = {"Alderwick": 0.7, "Brackmoor": 0.85, "Cinderby": 1, "Dovemere": 1.2, "Elmsgate": 1.5}


@pytest.fixture
def register():
    """Make invented sales over three years."""

    def make(rows=400, seed=0):
        random = np.random.default_rng(seed)
        area, town = random.integers(35, 180, rows), random.choice(list(LEVELS), rows)
        days = np.datetime64("2022-01-03") + np.sort(random.integers(0, 1000, rows)).astype("m8[D]")
        worth = 3000 * area * pd.Series(town).map(LEVELS) * random.lognormal(0, 0.12, rows)
        return pd.DataFrame(
            {
                "sale_date": days.astype(str),
                "town": town,
                "area": area,
                "rooms": area // 35 + random.integers(0, 2, rows),
                "price": (worth / 500).round() * 500,
            }
        )

    return make


@pytest.fixture
def study():
    """Read a frame with these `[columns]` tables and `[data]` keys."""

    def run(frame, columns=None, *, clients=None, reader=read_table, **data):
        settings = {"data": {"source": "sales", "target": "price", **data}}
        return reader(
            make_study(settings | {"columns": columns or {}}), frame=frame, clients=clients
        )

    return run
