"""Prices and ranges on held-out rows: with facts missing, beyond the table, by comparables."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import geometric_mean

import numpy as np

import reportgen
from benchmarks.bench import heading, row
from benchmarks.scores import COLUMNS, score
from benchmarks.tables import chosen

# What a seller seldom knows.
UNKNOWN = {
    "king_county": "lat long sqft_living15 sqft_lot15 sqft_above sqft_basement",
    "used_cars": "vehicleType gearbox powerPS model fuelType brand notRepairedDamage",
}
SIZES = {
    "saratoga_homes": "livingArea",
    "ames": "area",
    "king_county": "sqft_living",
    "seattle": "tot_sf",
    "diamonds": "carat",
}


def patterns(table, count):
    """Sets of columns to leave blank: a usual one, and random halves. The date stays known."""
    if table.name in UNKNOWN:
        yield "usual", UNKNOWN[table.name].split()
    facts = [name for name in table.frame if name not in ("price", table.date)]
    for seed in range(count):
        blank = np.random.default_rng(seed).permutation(facts)[: len(facts) // 2]
        yield f"random {seed + 1}", blank.tolist()


def unknowns(options):
    heading(
        "With facts left blank, against a pricer fitted on the known columns alone",
        *("table", "blanks", *COLUMNS, "error if fitted so", "ratio"),
    )
    ratios = []
    for table in chosen(options, ["king_county", "used_cars", "ames", "diamonds"]):
        train, test = table.split()
        pricer, items = reportgen.fit(train, target="price"), test.drop(columns="price")
        for label, blank in patterns(table, options.repeats or 3):
            ours = score(pricer.quote(items.assign(**dict.fromkeys(blank, np.nan))), test["price"])
            fitted = reportgen.fit(train.drop(columns=blank), target="price")
            best = score(fitted.quote(items.drop(columns=blank)), test["price"])
            ratios.append(ours.error / best.error)
            row(
                *(table.name, f"{label}: {len(blank)} of {items.shape[1]}", *ours.cells()),
                *(f"{best.error:.1%}", f"{ratios[-1]:.2f}"),
            )
    if ratios:
        row("geometric mean", *[""] * 6, f"{geometric_mean(ratios):.2f}")


def largest(options):
    heading("With the largest twentieth held out", "table", "by", "rows", *COLUMNS)
    for table in (table for table in chosen(options, SIZES) if table.name in SIZES):
        size = table.frame[SIZES[table.name]]
        beyond = size > size.quantile(0.95)
        pricer, test = reportgen.fit(table.frame[~beyond], target="price"), table.frame[beyond]
        outcome = score(pricer.quote(test.drop(columns="price")), test["price"])
        row(table.name, size.name, f"{len(test):,}", *outcome.cells())


def comparables(options):
    heading(
        "Median miss on held-out rows: the comparables' mean, and the estimate",
        *("table", "confidence", "clients", "with comparables", "unadjusted", "adjusted"),
        *("estimate", "estimate within 10%"),
    )
    for table in chosen(options, ["king_county", "seattle"]):
        train, test = table.split()
        results = reportgen.analyze(train, target="price", clients=test.drop(columns="price"))
        sold = list(zip(results.clients, test["price"], strict=True))
        for grade in ("all", "high", "medium", "low"):
            graded = [(c, paid) for c, paid in sold if grade in ("all", c.confidence)]
            own = np.array([abs(c.price / paid - 1) for c, paid in graded])
            means = [
                np.mean([(o.price, o.adjusted_price) for o in c.comparables], axis=0) / paid
                for c, paid in graded
                if c.comparables
            ]
            if means:
                figures = *np.median(np.abs(np.array(means) - 1), axis=0), np.median(own)
                row(
                    *(table.name, grade, f"{len(graded):,}", f"{len(means):,}"),
                    *(f"{figure:.1%}" for figure in (*figures, np.mean(own <= 0.1))),
                )


def covered(path, seed):
    # The trials play no part in the ranges.
    settings = {"seed": seed, "trials": 2}
    interval = reportgen.analyze(path, target="price", analysis=settings, jobs=1).interval
    return [interval.coverage, *(t.coverage for t in interval.by_price + interval.by_estimate)]


def coverage(options):
    seeds = options.repeats or 20
    title = f"Coverage of the 90% range, mean of {seeds} seeds"
    heading(title, "table", "all", "by third of price", "by third of estimate")
    usual = ["boston", "dc_rentals", "ames", "king_county", "diamonds", "munich_rents"]
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for table in chosen(options, usual):
            runs = list(pool.map(covered, [table.path] * seeds, range(seeds)))
            shares = [f"{share:.1%}" for share in np.mean(runs, axis=0)]
            row(table.name, shares[0], ", ".join(shares[1:4]), ", ".join(shares[4:]))
