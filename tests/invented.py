"""Invented price tables whose truth is known."""

import numpy as np
import pandas as pd

DISTRICTS = {"Harbour": 1.3, "Hill": 1.1, "Mill": 0.9, "Old Town": 1.0, "Park": 1.2, "Vale": 0.8}


def homes(rows=600, *, seed=0, noise=0.05):
    """Prices that follow area, rooms and district, with proportional noise."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "area": random.uniform(40, 200, rows).round(1),
            "rooms": random.integers(1, 7, rows),
            "age": random.integers(0, 80, rows),
            "quality": random.choice(list(DISTRICTS), rows),
        }
    )
    value = (2000 * frame.area + 9000 * frame.rooms) * frame.quality.map(DISTRICTS)
    return frame.assign(price=(value * np.exp(random.normal(0, noise, rows))).round())


def shuffled(frame, seed=0):
    """The same table with its prices dealt out at random."""
    return frame.assign(price=np.random.default_rng(seed).permutation(frame.price.to_numpy()))


def dated(frame, *, days=700, ending_days_ago=30, seed=0):
    """Add sale dates, spread at random."""
    ago = ending_days_ago + np.random.default_rng(seed).integers(0, days, len(frame))
    return frame.assign(sold=pd.Timestamp.now().normalize() - pd.to_timedelta(ago, unit="D"))
