"""What page one says."""

from reportgen.results.answers.choice import first
from reportgen.results.answers.record import Summary
from reportgen.results.checks import DISQUALIFYING
from reportgen.results.report import Results

POINTS = 3
# A market is flat if no larger move than this is likely, either way.
FLAT = 0.03
# Findings that page one never leaves for a later page.
_PRESSING = ("unequal_treatment", "better_estimate")
_PERIODS_A_YEAR = {"month": 12, "quarter": 4, "year": 1}


def summarise(r: Results) -> Summary:
    """Choose the obstacles, the three points and the market's figure."""
    # Doubts have a place of their own, above the verdict.
    urgent = [f.code for f in r.findings if f.severity != "note" and f.code != "open_doubts"]
    pressing = [code for code in urgent if code in _PRESSING]
    others = [code for code in urgent if code not in _PRESSING]
    market = _market_points(r)
    room = POINTS - len(pressing) - bool(market and r.verdict != "avoid")
    chosen = {*pressing, *others[: max(1, room)]}
    fillers = ["spread", "range"] if r.verdict == "avoid" else ["range", "spread"]
    points = [*(code for code in urgent if code in chosen), *market, *fillers][:POINTS]
    index = r.index
    yearly = index and len(index.periods) > _PERIODS_A_YEAR[index.step] + 1
    span = index and (index.annual_change_span if yearly else index.change_span)
    return Summary(
        obstacles=_obstacles(r),
        points=tuple(points),
        also=tuple(code for code in urgent if code not in points),
        outlook=first(("year", yearly), ("span", index), otherwise=None),
        moved=first(
            ("rose", span.low > 0),
            ("fell", span.high < 0),
            ("flat", max(-span.low, span.high) <= FLAT),
            otherwise="unclear",
        )
        if span
        else None,
    )


def _market_points(r: Results) -> list[str]:
    lead = next((effect for effect in r.effects if effect.shown), None)
    sound = lead and lead.feature not in r.check("sensitive_feature").columns
    return ["effect"] * bool(sound) + ["areas"] * bool(r.areas and r.areas.differ)


def _obstacles(r: Results) -> tuple[str, ...]:
    serious = [finding.code for finding in r.findings if finding.severity == "serious"]
    if r.verdict != "screen":
        return tuple(code for code in serious if code in DISQUALIFYING)
    rough, undated = r.headline.mdape > r.headline.mdape_limit, r.check("stale_data").size is None
    return (*["error"] * rough, *serious, *["undated"] * undated)
