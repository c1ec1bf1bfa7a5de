"""Invented markets whose effects are known, and their account without any model being fitted."""

from datetime import date

import numpy as np
import pandas as pd
from msgspec.structs import replace

from reportgen.analysis.describe.market import describe_market
from reportgen.analysis.describe.relationships import relate
from reportgen.analysis.describe.statistics import describe_data, describe_target
from reportgen.analysis.evaluation.ratios import study_ratios
from reportgen.analysis.evidence import Evidence, Priced
from reportgen.results.models import Importance
from reportgen.study import load_study
from reportgen.tables import read_table

LEVELS = {"Ash": -0.3, "Birch": -0.15, "Cedar": 0, "Elm": 0.05, "Fir": 0.15, "Oak": 0.25}
STYLES = {"terrace": 0, "detached": 0.2, "flat": -0.1}
ELASTICITY, ROOM, YEAR, GARDEN = 0.7, 0.04, -0.004, 0.06


def town(rows=600, *, seed=0, noise=0.1):
    """Dear districts have larger homes, larger homes more rooms, and prices rise with time."""
    random = np.random.default_rng(seed)
    district = random.integers(len(LEVELS), size=rows)
    level = np.array(list(LEVELS.values()))[district]
    size = np.exp(random.normal(4.4 + level / 2, 0.3)).round()
    day = random.integers(0, 700, rows)
    frame = pd.DataFrame(
        {
            "size": size,
            "rooms": np.clip(size / 25 + random.normal(0, 1, rows), 1, 9).round(),
            "age": random.integers(1, 80, rows),
            "garden": random.choice(["yes", "no"], rows),
            "style": random.choice(list(STYLES), rows, p=[0.6, 0.3, 0.1]),
            "district": np.array(list(LEVELS))[district],
            "latitude": (53.8 + 0.02 * (district // 3 + random.random(rows))).round(5),
            "longitude": (-1.6 + 0.03 * (district % 3 + random.random(rows))).round(5),
            "sold": pd.Timestamp("2023-01-01") + pd.to_timedelta(day, unit="D"),
        }
    )
    value = 9.5 + level + ELASTICITY * np.log(size) + ROOM * frame.rooms + YEAR * frame.age
    value += GARDEN * (frame.garden == "yes") + frame["style"].map(STYLES) + day / 3000
    return frame.assign(price=np.exp(value + random.normal(0, noise, rows)).round())


def evidence_of(frame, *, miss=0.08, **data):
    """The table as read, with estimates that miss its prices at random by about `miss`."""
    study = load_study("DataFrame", {"data": {"target": "price", **data}})
    table = read_table(study, frame=frame)
    rows = np.arange(len(table.prices))
    guesses = table.prices * np.random.default_rng(99).lognormal(0, miss, len(rows))
    return Evidence(
        table=table,
        study=study,
        today=date(2025, 1, 1),
        test=Priced(rows[::5], guesses[::5]),
        held_out=Priced(rows, guesses),
        restated=table.prices,
        segments_judged=True,
    )


def described(blank, evidence):
    """Some other table's results, with this one's data, market and ratio studies."""
    table = evidence.table
    links = relate(table)
    ratios, estimates = study_ratios(evidence)
    results = replace(
        blank,
        data=describe_data(table),
        target=describe_target(table),
        relationships=links,
        importance=tuple(Importance(features=(k.feature,), rise=1, noise=0) for k in links),
        ratios=ratios,
        estimates=estimates,
    )
    return replace(results, **describe_market(evidence, results.importance, links)._asdict())
