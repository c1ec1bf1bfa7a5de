"""How much prices move when the same model is fitted to different rows."""

from collections.abc import Sequence

import numpy as np

from reportgen.pricing.rows import Floats, Index
from reportgen.results.clients import Client, Steadiness, Wobble

# Test rows that every refit prices, and items that the report follows one by one.
PROBES = 200
FOLLOWED = 5
# A standard deviation of 5% spreads ten refits over about 15% of the price: more than the
# error that a usable model is allowed.
UNSTEADY = 0.05


def probes(count: int) -> Index:
    """Evenly spaced positions among the test rows."""
    return np.unique(np.linspace(0, count - 1, PROBES).astype(np.intp))


def wobble(prices: Floats) -> Floats:
    """For each column, the standard deviation over fits as a share of the mean."""
    return np.asarray(prices.std(axis=0, ddof=1) / prices.mean(axis=0))


def chance_factor(fits: int) -> float:
    """How far a standard deviation over this many fits overstates the true one, once in twenty.

    It is Wilson and Hilferty's approximation of the chi-square quantile.
    """
    spread = 2 / (9 * max(1, fits - 1))
    return float((1 - spread + 1.645 * spread**0.5) ** 1.5)


def measure_steadiness(
    actual: Floats, trials: Floats, refits: Floats, clients: Sequence[Client]
) -> Steadiness:
    """The columns of `trials` and `refits` are the probes, then the clients."""
    count = len(actual)
    if clients:
        items = [
            Wobble(name=c.name, actual=None, wobble=c.wobble, trials=c.trials, refits=c.refits)
            for c in clients[:FOLLOWED]
        ]
    else:
        order = np.argsort(actual, kind="stable")
        items = [
            Wobble(
                name=None,
                actual=float(actual[i]),
                wobble=float(wobble(refits[:, i])),
                trials=tuple(trials[:, i].tolist()),
                refits=tuple(refits[:, i].tolist()),
            )
            for i in order[[count // 4, count // 2, 3 * count // 4]]
        ]
    return Steadiness(
        tree=float(np.median(wobble(trials[:, :count]))),
        model=float(np.median(wobble(refits[:, :count]))),
        refits=len(refits),
        unsteady_clients=sum(client.unsteady for client in clients),
        items=tuple(items),
    )
