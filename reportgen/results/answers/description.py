"""What the table's own statistics show."""

from itertools import accumulate

from reportgen.results.answers.choice import first
from reportgen.results.answers.record import Description, Hunch, Link, Movement
from reportgen.results.data import Feature
from reportgen.results.relationships import Relationship
from reportgen.results.report import Results

# A mean within this share of the median describes a typical price as well.
SKEW = 0.1
# Links whose strengths are this close cannot be ranked.
LEVEL_LINKS = 0.015
# A line has turned if it gives back this share of its whole rise or fall.
TURN = 0.3
SPARSE = 0.1
# A maximum this many times the usual spread beyond the rest is probably a slip.
FAR = 8
YEARS_AHEAD = 10


def is_year(feature: Feature) -> bool:
    """Whether a column holds years (or 0 for never), which take no thousands mark."""
    # The ends are left out, as a slip or a placeholder does not stop the rest from being years.
    known = [value for value in feature.quantiles[2:-2] if value]
    known = known or [value for value in feature.quantiles if value]
    return bool(known) and all(1700 <= value <= 2300 for value in known) and known[-1] >= 1900


def describe(r: Results) -> Description:
    """The shape of the prices, their links with the features, and values that look odd."""
    features, top = {f.name: f for f in r.data.features}, r.relationships[0]
    skew, charted = r.target.mean / r.target.median - 1, len(top.bands) > 1
    amounts = [
        f for f in r.data.features if f.kind == "numeric" and f.quantiles[-2] > f.quantiles[1]
    ]
    # The two ends tell the truth only of a line that runs one way.
    sloped = _movement(top, features[top.feature]) in ("rises", "falls")
    return Description(
        skew=first(("dear", skew > SKEW), ("cheap", skew < -SKEW), otherwise="even"),
        cents=1 <= r.target.median < 1e6,
        links={
            link.feature: Link(
                movement=_movement(link, features[link.feature]),
                hunch=_hunch(link),
                sparse=features[link.feature].missing / r.data.rows_used > SPARSE,
            )
            for link in r.relationships
            if link.bands or link.expect
        },
        closest=tuple(
            link.feature for link in r.relationships if link.strength >= top.strength - LEVEL_LINKS
        ),
        closest_shape=first(
            (None, top.direction == "none"),
            ("slope", charted and sloped),
            ("labels", charted and isinstance(top.bands[0].value, str)),
            otherwise="plain",
        ),
        extreme=tuple(f.name for f in amounts if _extreme(f, int(r.created[:4]))),
        zeros=tuple(
            f.name
            for f in amounts
            if f.min == 0 and not f.whole and f.quantiles[1] > f.quantiles[-2] / 2
        ),
    )


def _movement(link: Relationship, feature: Feature) -> Movement:
    """The shape of the line that the chart draws."""
    medians = [band.median for band in link.bands]
    if link.direction == "none":
        return "none"
    if feature.kind in ("category", "place") or len(medians) < 2:
        return "differs"
    top, bottom, ends = max(medians), min(medians), (medians[0], medians[-1])
    slack = TURN * (top - bottom)

    def climbs(values: list[float]) -> bool:
        return all(
            peak - value <= slack
            for peak, value in zip(accumulate(values, max), values, strict=True)
        )

    high, low, flag = medians.index(top), medians.index(bottom), feature.kind == "flag"
    return first(
        (
            "dearer" if flag else "rises",
            ends[1] > ends[0] and climbs(medians) and link.direction != "down",
        ),
        (
            "cheaper" if flag else "falls",
            ends[1] < ends[0] and climbs(medians[::-1]) and link.direction != "up",
        ),
        (
            "peaks",
            top - max(ends) > slack
            and climbs(medians[: high + 1])
            and climbs(medians[high:][::-1]),
        ),
        (
            "dips",
            min(ends) - bottom > slack
            and climbs(medians[low:])
            and climbs(medians[: low + 1][::-1]),
        ),
        otherwise="uneven",
    )


def _hunch(link: Relationship) -> Hunch | None:
    return first(
        (None, link.expect is None),
        ("borne", link.expect == link.direction),
        ("no_link", link.direction == "none"),
        ("unordered", link.correlation is None),
        ("uneven", link.direction == "mixed"),
        ("rises", link.direction == "up"),
        otherwise="falls",
    )


def _extreme(feature: Feature, year: int) -> bool:
    low, high, top = feature.quantiles[1], feature.quantiles[-2], feature.max or 0
    future = is_year(feature) and top > year + YEARS_AHEAD > high
    return future or top - high > FAR * (high - low)
