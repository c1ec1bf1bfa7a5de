"""The error to expect on days that lie further ahead than any test reached."""

import numpy as np

from reportgen.analysis.evaluation.assessment import Assessment
from reportgen.pricing.market import Market
from reportgen.pricing.periods import MONTH
from reportgen.results.index import Untested
from reportgen.tables.table import Clients

# Half of all normal errors are within this many standard deviations.
HALF_WITHIN = 0.6745
# An error that is less than this many times the measured one needs no figure of its own.
NOTABLE = 1.1


def untested_error(
    market: Market, found: Assessment, as_of: float | None, asked: Clients | None
) -> Untested | None:
    """The headline error, with the doubt about the market that the further months add."""
    day = market.end if as_of is None else as_of
    days = np.nan_to_num(asked.days, nan=day) if asked else np.array([day])
    tested = MONTH * (found.backtest.months if found.backtest else 0)
    # A few weeks more make no difference, and a table by months ends on the first of its last.
    beyond = days[days > market.end + tested + MONTH]
    if not beyond.size:
        return None
    middle, measured = float(np.median(beyond)), found.headline.mdape
    there, usual = market.variance(np.array([middle, market.end + tested / 2]))
    added = HALF_WITHIN * max(there - usual, 0) ** 0.5
    # As a share of the price, a miss in logarithms is its sinh: the mean of too high and too low.
    error = float(np.sinh(np.hypot(np.arcsinh(measured), added)))
    return Untested(
        clients=len(beyond) if asked else 0,
        months_ahead=(middle - market.end) / MONTH,
        mdape=error if error > NOTABLE * measured else None,
        short=bool(market.turning),
    )
