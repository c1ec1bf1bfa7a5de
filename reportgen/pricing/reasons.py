"""Split a price into the typical item's, and what each fact adds or takes away."""

import numpy as np

from reportgen.pricing.facts import Fact, differing
from reportgen.pricing.rows import Floats, Mask, Matrix
from reportgen.pricing.sales import Sales
from reportgen.pricing.unknowns import Price

# Orders in which the facts are brought in, each also in reverse. One pair shares what any two
# facts do together equally between them.
ORDERS = 2
CANDIDATES = 31


def typical_item(sales: Sales, facts: list[Fact], price: Price, end: float) -> Matrix:
    """Each feature's middle or commonest value, with a place and words of middling worth."""
    layout, x = sales.layout, sales.x[:5000].copy()
    for column in layout.trailing:
        x[:, column] += end - x[:, layout.day]
    item = x[0].copy()
    item[layout.day] = end
    for column, levels in enumerate(layout.levels):
        values = np.sort(x[:, column])
        known = np.count_nonzero(~np.isnan(values))
        if levels is not None:
            item[column] = np.bincount(values.astype(np.intp)).argmax()
        else:
            item[column] = values[known // 2] if 2 * known > len(values) else np.nan
    for fact in facts:
        if fact.kind != "column" or len(fact.columns) > 1:
            tried = np.tile(item, (len(x[:CANDIDATES]), 1))
            tried[:, fact.columns] = x[:CANDIDATES, fact.columns]
            item = tried[np.argsort(price(tried), kind="stable")[len(tried) // 2]]
    return np.asarray(item)


def shares_of(starts: Matrix, x: Matrix, owners: Mask, price: Price) -> tuple[Floats, Floats]:
    """The price of each start, and each fact's Shapley value on the way from there to `x`.

    `owners` marks, by client and fact, the columns that the fact brings with it.
    """
    count = owners.shape[1]
    moves = np.asarray((owners & differing(starts, x)[:, None]).any(axis=2))
    random, amounts = np.random.default_rng(0), np.zeros(moves.shape)
    first = price(starts)
    for _ in range(ORDERS):
        drawn = random.permutation(count)
        for order in (drawn, drawn[::-1]):
            brought = np.logical_or.accumulate(owners[:, order], axis=1)
            clients, steps = np.nonzero(moves[:, order])
            if clients.size:
                prices = price(np.where(brought[clients, steps], x[clients], starts[clients]))
                before = np.where(
                    np.diff(clients, prepend=-1) > 0, first[clients], np.roll(prices, 1)
                )
                amounts[clients, order[steps]] += prices - before
    return first, amounts / (2 * ORDERS)
