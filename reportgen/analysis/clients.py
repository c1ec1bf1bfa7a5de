"""Each client's price, range and place among the data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.analysis.evaluation.steadiness import UNSTEADY, wobble
from reportgen.pricing import comparables
from reportgen.pricing.ranges import Ranges
from reportgen.pricing.rows import Floats, Matrix, Rows, covered
from reportgen.pricing.unknowns import Guesses
from reportgen.results.clients import DETAILED, Client, ClientSummary
from reportgen.results.models import Importance
from reportgen.study.report import Analysis
from reportgen.tables.table import Clients, Table


@dataclass(frozen=True, kw_only=True)
class Quotes:
    """Every kind of price for the clients. `trials` and `refits` have one line for each fit."""

    price: Floats
    low: Floats
    high: Floats
    # How far a typical range reaches, as a multiple of the price.
    typical_factor: float
    asking: Floats | None
    tree: Floats
    trials: Floats
    refits: Floats


def describe_clients(
    table: Table,
    rows: Rows,
    clients: Clients,
    x: Matrix,
    quotes: Quotes,
    importance: Sequence[Importance],
) -> tuple[tuple[Client, ...], ClientSummary]:
    """Put the prices together with what a reader needs to judge them."""
    outside = _named(table, pd.DataFrame({n: _outside(table, clients, n) for n in table.kinds}))
    missing = _named(table, pd.DataFrame(clients.missing))
    # Where the model has no experience, it has no grounds for a narrower range than usual.
    untested = np.array([bool(a or b) for a, b in zip(outside, missing, strict=True)])
    least = np.where(untested, quotes.typical_factor, 1)
    low = np.minimum(quotes.low, quotes.price / least)
    high = np.maximum(quotes.high, quotes.price * least)
    ranks = np.searchsorted(np.sort(table.prices), quotes.price) / len(table.prices)
    trials, refits = quotes.trials.T.tolist(), quotes.refits.T.tolist()
    wobbles = wobble(quotes.refits)
    lasting = [n for n, kind in table.kinds.items() if kind != "date"] or list(table.kinds)
    digests = pd.util.hash_pandas_object(clients.features[lasting], index=False).tolist()
    shown = comparables.shown_features(importance)
    detailed = len(clients.names) <= DETAILED
    described = tuple(
        Client(
            name=name,
            fingerprint=f"{digests[i]:016x}",
            price=float(quotes.price[i]),
            low=float(low[i]),
            high=float(high[i]),
            asking_price=None if quotes.asking is None else float(quotes.asking[i]),
            tree_price=float(quotes.tree[i]),
            trials=tuple(trials[i]),
            trial_range=max(trials[i]) - min(trials[i]),
            refits=tuple(refits[i]),
            refit_range=max(refits[i]) - min(refits[i]),
            wobble=float(wobbles[i]),
            unsteady=bool(wobbles[i] > UNSTEADY),
            outside_data=outside[i],
            missing=missing[i],
            price_rank=float(ranks[i]),
            positions=tuple(
                comparables.position(table, n, comparables.value_at(clients.features, n, i))
                for n in (dict.fromkeys((*shown, *outside[i][:3])) if detailed else ())
            ),
            comparables=comparables.closest(table, rows, x[i], importance) if detailed else (),
        )
        for i, name in enumerate(clients.names)
    )
    return described, ClientSummary(
        min=float(quotes.price.min()),
        median=float(np.median(quotes.price)),
        max=float(quotes.price.max()),
        median_width=float(np.median((high - low) / quotes.price)),
        outside_data=sum(map(bool, outside)),
        incomplete=sum(map(bool, missing)),
        undated=clients.undated,
    )


def _outside(table: Table, clients: Clients, name: str) -> "pd.Series[bool]":
    own, known = clients.features[name], table.features[name]
    if table.kinds[name] in ("category", "place"):
        return own.notna() & ~own.isin(known.cat.categories)
    return own.notna() & ~own.between(*covered(known.to_numpy()))


def _named(table: Table, marked: pd.DataFrame) -> list[tuple[str, ...]]:
    """The names of the marked columns in each row."""
    names, marks = np.array(list(table.kinds), dtype=object), marked.to_numpy(dtype=bool)
    return [tuple(names[row]) for row in marks]


def quotes_of(
    x: Matrix, guesses: Guesses, ranges: Ranges, settings: Analysis, **fits: Floats
) -> Quotes:
    prices, cost = guesses.price, settings.underpricing_cost
    reach = np.log(ranges.bounds(x, prices)[1] / prices)
    # The model's own error and the doubt about unknown values are independent.
    below, above = np.hypot(reach, guesses.below), np.hypot(reach, guesses.above)
    low = prices / np.exp(below + np.maximum(-guesses.drift, 0))
    high = prices * np.exp(above + np.maximum(guesses.drift, 0))
    asking = None
    if cost is not None:
        stretch = np.divide(
            above if cost > 1 else below, reach, out=np.ones(len(x)), where=reach > 0
        )
        asking = prices * (ranges.asking(x, prices, cost=cost) / prices) ** stretch
    return Quotes(
        price=prices,
        low=low,
        high=high,
        typical_factor=ranges.typical_factor,
        asking=asking,
        **fits,
    )
