import csv
import io

import numpy as np
import pandas as pd
import pytest

from reportgen.study import make_study
from reportgen.tables import read_table


@pytest.fixture
def homes():
    """Sixty invented sales, with nothing wrong."""
    random = np.random.default_rng(3)
    area = random.uniform(35, 160, 60).round(1)
    return pd.DataFrame(
        {
            "area": area,
            "rooms": random.integers(1, 7, 60),
            "district": random.choice(["North", "Harbour", "Old Town"], 60),
            "price": (area * random.uniform(2, 5, 60)).round().astype(int) * 1000,
        }
    )


@pytest.fixture
def save(tmp_path):
    """Write a frame, text or bytes to a file."""

    def write(content, name="sales.csv", sep=","):
        if isinstance(content, pd.DataFrame):
            text = io.StringIO()
            csv.writer(text, delimiter=sep, lineterminator="\n").writerows(
                [content.columns, *content.astype(object).where(content.notna(), "").to_numpy()]
            )
            content = text.getvalue()
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(save):
    """Save the content, and any clients, and read them with these `[data]` keys."""

    def run(content, *, sep=",", clients=None, reader=read_table, **data):
        path = content if hasattr(content, "read_bytes") else save(content, sep=sep)
        if clients is not None:
            data["clients"] = save(clients, "clients.csv")
        return reader(make_study({"data": {"source": str(path), **data}}))

    return run
