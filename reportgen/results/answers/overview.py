"""What the overview says of its markets."""

from collections import Counter
from statistics import median

from reportgen.results.checks import Verdict
from reportgen.results.overview import Market, Overview
from reportgen.results.record import Record

# With fewer rows, a market's error is too uncertain to rank it by.
RANKABLE = 500


class Tally(Record, frozen=True, kw_only=True):
    """The markets counted. Obstacles are codes of findings, "error" and "undated"."""

    verdicts: dict[Verdict, int]
    # What keeps each market from pricing, by its name, and how many markets each obstacle keeps.
    obstacles: dict[str, tuple[str, ...]]
    commonest: tuple[tuple[str, int], ...]
    middle_error: float | None
    may_be_tied: bool


def tally(r: Overview) -> Tally:
    """Count the verdicts, and what stands in their way."""
    verdicts = Counter(market.verdict for market in r.markets)
    obstacles = {market.name: _obstacles(market) for market in r.markets}
    return Tally(
        verdicts={"use": verdicts["use"], "screen": verdicts["screen"], "avoid": verdicts["avoid"]},
        obstacles=obstacles,
        commonest=tuple(Counter(c for codes in obstacles.values() for c in codes).most_common()),
        middle_error=median(market.mdape for market in r.markets) if r.markets else None,
        may_be_tied=any(market.rows < RANKABLE for market in r.markets),
    )


def _obstacles(market: Market) -> tuple[str, ...]:
    serious = (code for code in market.serious if code != "large_error")
    codes = (*["error"] * market.too_rough, *serious)
    # The want of dates is no finding, so it shows only where nothing else explains the verdict.
    return codes or ("undated",) * (market.verdict != "use")
