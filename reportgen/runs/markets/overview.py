"""The overview of all markets."""

from collections.abc import Collection, Sequence
from datetime import datetime

from reportgen.analysis.describe.statistics import describe_target
from reportgen.analysis.evaluation.equity import across_markets
from reportgen.editions import Edition
from reportgen.results import Overview, Results
from reportgen.results.overview import Market, Unmodelled
from reportgen.results.report import Presentation
from reportgen.tables import Markets


def overview_of(
    markets: Markets,
    editions: Sequence[Edition],
    failed: Collection[str],
    *,
    title: str,
    presentation: Presentation,
) -> Overview:
    """Rank the markets by their median error."""
    reports = [(e, e.results) for e in editions if isinstance(e.results, Results)]
    ours = across_markets([r.ratios for _, r in reports])
    theirs = across_markets([r.estimates for _, r in reports])
    lines = [
        Market(
            name=edition.market or "",
            folder=edition.folder,
            rows=r.data.rows_used,
            verdict=r.verdict,
            mae=r.headline.mae,
            mdape=r.headline.mdape,
            gain=r.headline.gain,
            median_price=r.target.median,
            currency=r.target.currency,
            clients=r.client_count,
            serious=tuple(f.code for f in r.findings if f.severity == "serious"),
            ratios=ratios,
            estimates=estimates,
        )
        for (edition, r), ratios, estimates in zip(reports, ours, theirs, strict=True)
    ]
    return Overview(
        title=title,
        created=datetime.now().astimezone().isoformat(timespec="seconds"),
        presentation=presentation,
        source=markets.whole.source,
        column=markets.column,
        target=describe_target(markets.whole),
        markets=tuple(sorted(lines, key=lambda market: (market.mdape, market.name))),
        too_small=tuple(Unmodelled(name=n, rows=rows) for n, rows in markets.too_small.items()),
        failed=tuple(Unmodelled(name=n, rows=len(markets.tables[n].prices)) for n in failed),
        unassigned_rows=markets.unassigned_rows,
        client_count=len(markets.client_names),
        unpriced_clients=len(markets.client_names) - sum(market.clients for market in lines),
    )
