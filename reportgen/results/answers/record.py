"""All of a report's answers."""

from typing import Literal

from reportgen.results.market import Area
from reportgen.results.record import Record

Gain = Literal["none", "small", "luck", "clear"]
Lean = Literal["low", "high"] | None
Improvement = Literal[
    "drop_leak",
    "recent_prices",
    "local_rows",
    "named_columns",
    "telling_columns",
    "enough_rows",
    "more_rows",
    "steadying_rows",
    "dates",
    "refits",
    "area_rows",
    "upkeep",
]
Movement = Literal[
    "none", "differs", "uneven", "dearer", "cheaper", "peaks", "dips", "rises", "falls"
]
Hunch = Literal["borne", "no_link", "unordered", "uneven", "rises", "falls"]
Growth = Literal["exact", "yes", "probably", "little", "slight", "no_sign", "hardly", "perhaps"]
Fit = Literal[
    "too_simple", "weak", "about_right", "wide_gap", "memorising", "memorising_well", "no_signal"
]
Moved = Literal["rose", "fell", "flat", "unclear"]
# Whether a gap between two prices reads better as a multiple or as a share.
Gap = Literal["times", "share"]
Levelling = Literal["flat", "noisy", "from_start", "levels", "climbing"]


class Fitness(Record, frozen=True, kw_only=True):
    """What the model is fit for. `accurate` is whether its typical error allows "use"."""

    gain: Gain
    accurate: bool
    close_call: bool
    recent: Literal["no", "for_now", "unknown", "yes"]
    forward: Literal["decays", "ranges", "no_worse", "modest", "noise"] | None
    forward_lean: Lean
    described: Literal["no", "unknown", "partly", "largely"]
    consistent: Literal["no", "mostly", "yes"]
    steady: Literal["within", "borderline", "over"]
    portable: Literal["unlikely", "untested", "unknown"]
    new_areas: Literal["lost", "copes", "loss", "chance"] | None
    new_areas_lean: Lean
    improvements: tuple[Improvement, ...]


class Link(Record, frozen=True, kw_only=True):
    """How price moves with one feature, which is `sparse` if many rows lack it."""

    movement: Movement
    hunch: Hunch | None
    sparse: bool


class Description(Record, frozen=True, kw_only=True):
    """What the table shows. `closest` are the features that tie for the closest link."""

    skew: Literal["dear", "cheap", "even"]
    # Whether tables of statistics give the prices to two decimals.
    cents: bool
    links: dict[str, Link]
    closest: tuple[str, ...]
    closest_shape: Literal["slope", "labels", "plain"] | None
    extreme: tuple[str, ...]
    zeros: tuple[str, ...]


class Accuracy(Record, frozen=True, kw_only=True):
    """How the models and their ranges fared. Under `few_tests`, shares are given as counts."""

    baseline: Literal["tie", "better", "worse", "far_worse"]
    tails: Literal["hidden", "even", "heavy"] | None
    coverage: Literal["short", "unproven", "held", "safe"]
    few_tests: bool
    weakest_third: int | None
    shortfalls_lean: bool
    asking_helps: bool
    dear_valued: Literal["low", "high"]
    reliance: Literal["none", "unranked", "tied", "single"]
    useful_alone: bool


class Learner(Record, frozen=True, kw_only=True):
    """One learning curve."""

    fit: Fit
    levelling: Levelling


class Learning(Record, frozen=True, kw_only=True):
    """More rows, deeper trees and refits. `halfway` is the curves' step at half of the rows."""

    growth: Growth | None
    halfway: int
    trees: Literal["lost", "gain", "level", "level_unlike"]
    curves: tuple[Learner, ...]
    depth: Literal["none", "simpler", "peak", "stump"]
    deeper: Literal["flatters", "level"] | None
    # Why the tuned tree scores otherwise on the test rows than in its search, if it does.
    tree_gap: Literal["sample", "chance"] | None
    steadier: Literal["model", "tree", "neither"]


class MarketState(Record, frozen=True, kw_only=True):
    """The market. `moved` is over the `outlook`: the last year, or the span of a shorter table."""

    outlook: Literal["year", "span"] | None
    moved: Moved | None
    moved_in_all: Moved | None
    median_strays: bool
    # Where the market is taken to be on the valuation date, against the table's end.
    carried: Literal["higher", "lower", "same"]
    # Two areas that clearly differ, if any do.
    dearest: Area | None
    cheapest: Area | None
    areas_gap: Gap | None
    map: Gap | Literal["chance", "two_shades"] | None


class Summary(Record, frozen=True, kw_only=True):
    """Page one. `obstacles` bar a better verdict: codes of findings, "error" and "undated".

    `points` are the three that matter most: codes of findings, "mispriced", "effect", "areas",
    "range" and "spread". `also` are the other findings above a note.
    """

    obstacles: tuple[str, ...]
    points: tuple[str, ...]
    also: tuple[str, ...]
    # How the clients' listed prices lie against their ranges. "low" and "high" lean beyond chance.
    listed: Literal["within", "scattered", "low", "high"] | None
    # Whether clients bring dates of their own, for which the valuation date does not count.
    own_dates: Literal["all", "some"] | None = None


class Answers(Record, frozen=True, kw_only=True):
    """Which case holds, for each thing that the report says."""

    summary: Summary
    market: MarketState
    fitness: Fitness
    description: Description
    accuracy: Accuracy
    learning: Learning
