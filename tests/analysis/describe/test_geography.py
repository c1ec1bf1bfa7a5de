import base64
import re

import numpy as np
import pandas as pd
import pytest
from markets import LEVELS, described, evidence_of, town

from reportgen.render.charts.maps import draw_map
from reportgen.render.palette import palette


def squares_of(geography, frame):
    spots = zip(frame.latitude, frame.longitude, strict=True)
    return pd.Series([tuple(np.floor(geography.locate(*spot))) for spot in spots], frame.index)


@pytest.fixture(scope="module")
def mapped(boston):
    frame = town(2000)
    return frame, described(boston, evidence_of(frame)).geography


def test_squares_hold_their_rows_and_their_level(mapped):
    frame, geography = mapped
    squares, level = squares_of(geography, frame), frame.district.map(LEVELS)
    assert 20 < len(geography.cells) <= 500
    for cell in geography.cells:
        inside = squares.isin([(cell.x, cell.y)])
        assert cell.rows == inside.sum() >= 5
        assert np.log(cell.level) == pytest.approx(level[inside].mean() - level.mean(), abs=0.15)
    assert np.median([cell.error for cell in geography.cells]) == pytest.approx(0.054, abs=0.01)
    for place in geography.places:
        assert frame.district[squares.isin([(place.x, place.y)])].mode()[0] == place.name
    assert len(geography.places) == 6


def test_a_map_of_noise_is_not_said_to_differ(boston, mapped):
    frame = mapped[0].assign(price=mapped[0].price / np.exp(mapped[0].district.map(LEVELS)))
    assert mapped[1].differ
    assert not described(boston, evidence_of(frame)).geography.differ


def test_stray_coordinates_do_not_squash_the_map(boston, mapped):
    frame, clean = mapped[0].copy(), mapped[1]
    frame.loc[:39, ["latitude", "longitude"]] = 0
    frame.loc[40:49, ["latitude", "longitude"]] = 51.5, -0.1
    geography = described(boston, evidence_of(frame)).geography
    assert geography.cell_km <= 1.5 * clean.cell_km
    assert np.ptp([cell.y for cell in geography.cells]) * geography.cell_km < 6


def test_a_map_may_cross_the_date_line(boston, mapped):
    frame = mapped[0].assign(longitude=(mapped[0].longitude + 181.56 + 180) % 360 - 180)
    geography = described(boston, evidence_of(frame)).geography
    assert geography.covered > 0.9
    assert np.ptp([cell.x for cell in geography.cells]) * geography.cell_km < 7


def test_the_resales_of_one_home_make_no_square(boston):
    frame = town(800)
    frame.loc[:7, ["latitude", "longitude"]] = 53.87, -1.5
    geography = described(boston, evidence_of(frame)).geography
    assert squares_of(geography, frame)[0] not in {(cell.x, cell.y) for cell in geography.cells}


def test_shades_darken_and_a_marker_is_drawn_only_on_the_map(mapped):
    geography, colours = mapped[1], palette("#0b5c8a")
    plain, near, far = (
        draw_map(geography, colours, "level", list("abcd"), marker=marker).svg()
        for marker in (None, (53.81, -1.55), (0, 0))
    )
    assert plain == far != near
    drawing = base64.b64decode(re.search(r'base64,([^"]+)', plain)[1]).decode()
    greys = [sum(bytes.fromhex(fill)) / 3 for fill in re.findall(r"fill\W+#(\w{6})", drawing)[:5]]
    assert max(np.diff(greys)) < -20
    assert drawing.count("<path") < 10
    assert " km<" in plain
