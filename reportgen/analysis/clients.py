"""The report's clients: the pricer's records with the study's trials added, and their summary."""

from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np
from msgspec.structs import replace

from reportgen.analysis.evaluation.steadiness import UNSTEADY, wobble
from reportgen.pricing.models.tree import Tree
from reportgen.pricing.pricer import Pricer
from reportgen.results.clients import Client, ClientSummary, Mispriced
from reportgen.tables.table import Clients

RANKED = 10


def price_clients(
    pricer: Pricer,
    asked: Clients,
    *,
    detailed: int,
    trees: Sequence[Tree],
    refitted: Sequence[Pricer],
    pool: Executor,
) -> tuple[Client, ...]:
    """`trees` are the tuned tree, and then each trial's."""
    quotes = pricer.quoter.quote(asked)
    again = pool.map(lambda other: other.price(quotes.filled), refitted)
    records = pricer.accounts.records(asked, quotes, detailed=detailed)
    refits, vague = np.array(list(again)), quotes.unknown.any(axis=1)
    if vague.any():
        refits[:, vague] *= quotes.plain[vague] / pricer.price(quotes.filled[vague])
    tuned, *trials = (tree.predict(quotes.x[:, : pricer.basis.layout.day]) for tree in trees)
    columns = tuned, np.array(trials).T, refits.T, wobble(refits)
    return tuple(
        replace(
            record,
            tree_price=price,
            trials=tuple(tried),
            trial_range=max(tried) - min(tried),
            refits=tuple(refit),
            refit_range=max(refit) - min(refit),
            wobble=moved,
            unsteady=moved > UNSTEADY,
        )
        for record, price, tried, refit, moved in zip(
            records, *(c.tolist() for c in columns), strict=True
        )
    )


def summarise(clients: Sequence[Client], asked: Clients) -> ClientSummary:
    """What holds for all clients, listed in the results or not."""
    prices = [client.price for client in clients]
    over, under = ([c for c in clients if c.position == side] for side in ("over", "under"))
    return ClientSummary(
        min=min(prices),
        median=float(np.median(prices)),
        max=max(prices),
        median_width=float(np.median([(c.high - c.low) / c.price for c in clients])),
        outside_data=sum(bool(client.outside_data) for client in clients),
        incomplete=sum(bool(client.missing) for client in clients),
        undated=int(np.isnan(asked.days).sum()) if clients[0].as_of else 0,
        absent=asked.absent,
        problems=sum(bool(client.problem) for client in clients),
        own_rows=sum(client.own_row for client in clients),
        listed=sum(client.listed_price is not None for client in clients),
        over=len(over),
        under=len(under),
        overpriced=_furthest(over),
        underpriced=_furthest(under),
    )


def _furthest(clients: Sequence[Client]) -> tuple[Mispriced, ...]:
    """By the gap over the range's reach: a hard item's large gap may be only our own error."""

    def distance(client: Client) -> float:
        return float(abs(np.log1p(client.gap or 0)) / (np.log(client.high / client.price) + 1e-12))

    keys = Mispriced.__struct_fields__
    ranked = sorted(clients, key=distance, reverse=True)[:RANKED]
    return tuple(Mispriced(**{key: getattr(client, key) for key in keys}) for client in ranked)
