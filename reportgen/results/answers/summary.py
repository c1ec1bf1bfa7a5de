"""What page one says."""

from typing import Literal

from reportgen.results.answers.choice import first
from reportgen.results.answers.record import MarketState, Summary
from reportgen.results.checks import DISQUALIFYING, Check
from reportgen.results.report import Results

POINTS = 3
# Areas this many times apart say more of a market than any one fact does.
FAR_APART = 1.5
# Standard errors by which listed prices must lean to one side of their ranges.
LEANING = 3
# Findings that page one never leaves for a later page.
_PRESSING = ("unequal_treatment", "better_estimate")


def summarise(r: Results, market: MarketState) -> Summary:
    """Choose the obstacles and the three points."""
    # Doubts have a place of their own, above the verdict.
    urgent = [f for f in r.findings if f.severity != "note" and f.code != "open_doubts"]
    codes = [f.code for f in urgent if not _beside_the_point(r, f)]
    pressing = [code for code in codes if code in _PRESSING]
    others = [code for code in codes if code not in _PRESSING]
    listed = _listed(r)
    news = ["mispriced"] * (listed not in (None, "within") and r.verdict != "avoid")
    news += _market_points(r, market)
    room = POINTS - len(pressing) - bool(news and r.verdict != "avoid")
    chosen = {*pressing, *others[: max(1, room)]}
    # Clients have ranges of their own, which a typical one would only seem to contradict.
    fillers = ["range"] * (not r.clients) + ["spread"]
    fillers.sort(reverse=r.verdict == "avoid")
    points = [*(code for code in codes if code in chosen), *news, *fillers][:POINTS]
    return Summary(
        obstacles=_obstacles(r),
        points=tuple(points),
        also=tuple(f.code for f in urgent if f.code not in points),
        listed=listed,
        own_dates=_own_dates(r),
    )


def _beside_the_point(r: Results, finding: Check) -> bool:
    """Being lost in new areas matters first only to those who mean to price there."""
    return finding.code == "weak_segment" and finding.case == "area" and not r.context.elsewhere


def _own_dates(r: Results) -> Literal["all", "some"] | None:
    if not (r.valuation and r.client_summary) or r.client_summary.undated == r.client_count:
        return None
    return "some" if r.client_summary.undated else "all"


def _listed(r: Results) -> Literal["within", "scattered", "low", "high"] | None:
    clients = r.client_summary
    if not clients or not clients.listed or r.client_count == 1:
        return None
    noise = LEANING * (clients.over + clients.under) ** 0.5
    return first(
        ("within", not noise),
        ("high", clients.over - clients.under > noise),
        ("low", clients.under - clients.over > noise),
        otherwise="scattered",
    )


def _market_points(r: Results, market: MarketState) -> list[str]:
    lead = next((effect for effect in r.effects if effect.shown), None)
    sound = lead and lead.feature not in r.check("sensitive_feature").columns
    points, top, bottom = ["effect"] * bool(sound), market.dearest, market.cheapest
    if top and bottom:
        points.insert(0 if top.level >= FAR_APART * bottom.level else 1, "areas")
    return points


def _obstacles(r: Results) -> tuple[str, ...]:
    serious = [finding.code for finding in r.findings if finding.severity == "serious"]
    if r.verdict != "screen":
        return tuple(code for code in serious if code in DISQUALIFYING)
    rough, undated = r.headline.mdape > r.headline.mdape_limit, r.check("stale_data").size is None
    return (*["error"] * rough, *serious, *["undated"] * undated)
