"""Whatever a table is made of, its pricer answers every client soundly, before and after saving."""

import numpy as np
import pandas as pd
import pytest
from reading import text_of

import reportgen

WORDS = ["bright", "quiet", "large", "corner", "garden", "modern", "period", "cosy", "2019"]


def random_table(random):
    rows = int(random.choice([36, 70, 200, 700]))
    start, span = pd.Timestamp("2019-01-01"), int(random.choice([3, 90, 400, 2500]))
    sold = start + pd.to_timedelta(random.integers(0, span, rows), unit="D")
    area = random.lognormal(4.5, 0.4, rows).round(1)
    choices = [
        {"area": area},
        {"rooms": random.integers(1, 6, rows)},
        {"garage": random.choice(["yes", "no"], rows)},
        {"town": random.choice([f"Town {c}" for c in "ABCDEFGH"], rows)},
        {"model": [f"Type {n} GT" for n in random.integers(0, 150, rows)]},
        {"latitude": random.normal(50, 0.1, rows), "longitude": random.normal(4, 0.1, rows)},
        {"description": [" ".join(random.choice(WORDS, 6)) + f" no {n}" for n in range(rows)]},
        {"sold": sold, "listed": sold - pd.Timedelta(days=20)} if random.random() < 0.4
        else {"sale_year": sold.year, "sale_month": sold.month} if random.random() < 0.3
        else {"sale_year": sold.year} if random.random() < 0.3 else {"sold": sold},
    ]  # fmt: skip
    frame = pd.DataFrame({"age": random.uniform(0, 90, rows).round(1)})
    for columns in (choice for choice in choices if random.random() < 0.55):
        frame = frame.assign(**columns)
    frame = frame.mask(
        random.random(frame.shape) < random.choice([0, 0, 0.03, 0.3], frame.shape[1])
    )
    price = 2000 * area * random.lognormal(0, 0.15, rows)
    plain = 2000 * area + random.normal(5000, 900, rows)
    return frame.assign(price=(price if random.random() < 0.7 else plain).round())


@pytest.mark.parametrize("seed", range(16))
def test_every_client_gets_a_sound_answer(seed, tmp_path):
    random = np.random.default_rng(seed)
    frame = random_table(random)
    clients = frame.head(12).mask(random.random((12, frame.shape[1])) < 0.35)
    clients = pd.concat([frame.head(2), clients], ignore_index=True).assign(name="Lot")
    settings = {"trials": 2, "underpricing_cost": 2} | ({"as_of": "today"} if seed % 3 else {})
    results = reportgen.analyze(frame, target="price", clients=clients, analysis=settings)
    reportgen.fit(frame, target="price", analysis=settings).save(tmp_path / "model")
    later = reportgen.load_pricer(tmp_path / "model").explain(clients)
    for client, again in zip(results.clients, later, strict=True):
        assert (client.price, client.low, client.high) == (again.price, again.low, again.high)
        assert 0 < client.low < client.price < client.high < 1e9
        assert client.start + sum(c.amount for c in client.contributions) == pytest.approx(
            client.price
        )
        assert all(0 < other.adjusted_price < 1e8 for other in client.comparables)
        assert len(client.comparables) == 5
    assert " nan" not in text_of(results).lower()
