"""The market: what features are worth, how areas rank, and the map."""

from math import cos, radians
from typing import Literal

from reportgen.results.record import Record

KM_PER_DEGREE = 111.2

Side = Literal["above", "below", "level"]


class Effect(Record, frozen=True, kw_only=True):
    """What it is worth to have `to` instead of `start`, other things equal.

    `amount` is `share` of `typical_price`, and `low` and `high` are its 95% interval. A "tangled"
    effect misleads, because `partner` is held still: that turns its sign, or gives it away.
    """

    feature: str
    change: Literal["step", "some", "flag", "kind"]
    start: float | str
    to: float | str
    step: float | None = None
    typical_price: float
    share: float
    amount: float
    low: float
    high: float
    case: Literal["clear", "unclear", "tangled"]
    # A feature that moves with this one, and is held still.
    partner: str | None = None
    # Features that move with this one too closely to be held still. The figure covers them.
    includes: tuple[str, ...] = ()
    # Whether it is among the few that the report's table has room for.
    shown: bool = False


class Area(Record, frozen=True, kw_only=True):
    """`level` is like for like, with its 95% interval; the whole market stands at 1."""

    area: str
    rows: int
    level: float
    low: float
    high: float
    side: Side
    median_price: float
    price_per_size: float | None


class Areas(Record, frozen=True, kw_only=True):
    """The areas, dearest first. Of very many, `ranked` keeps both ends and `count` counts all."""

    column: str
    ranked: tuple[Area, ...]
    count: int
    # The areas with too few items to be ranked.
    unranked: int
    # Whether the levels differ by more than noise.
    differ: bool
    typical_price: float
    size_column: str | None
    price_per_size: float | None


class Cell(Record, frozen=True, kw_only=True):
    """A square, counted east and north from the map's origin.

    `level` is as an area's. `error` is the model's typical error, if enough items were tested.
    """

    x: int
    y: int
    rows: int
    level: float
    error: float | None


class PlaceName(Record, frozen=True, kw_only=True):
    """An area's name, and the square at its middle."""

    name: str
    x: int
    y: int


class Geography(Record, frozen=True, kw_only=True):
    """The map: squares of `cell_km` a side, each with at least `fewest_items` different items."""

    latitude: float
    longitude: float
    cell_km: float
    fewest_items: int
    cells: tuple[Cell, ...]
    places: tuple[PlaceName, ...]
    # The share of the table's rows that lie in these squares.
    covered: float
    # Whether the squares' levels differ by more than noise.
    differ: bool
    # The values at which one shade gives way to the next. A map that is all alike has none.
    level_breaks: tuple[float, ...]
    error_breaks: tuple[float, ...]

    def locate(self, latitude: float, longitude: float) -> tuple[float, float]:
        """Where a point lies, in squares east and north of the origin."""
        east = ((longitude - self.longitude + 180) % 360 - 180) * cos(radians(self.latitude))
        scale = KM_PER_DEGREE / self.cell_km
        return east * scale, (latitude - self.latitude) * scale
