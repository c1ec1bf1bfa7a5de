"""Pricing later sales from earlier ones, and the market index against resales."""

from statistics import fmean, geometric_mean

import numpy as np
import pandas as pd

import reportgen
from benchmarks.bench import heading, row
from benchmarks.scores import COLUMNS, Score, score
from benchmarks.tables import chosen

# Release 0.1.0 on Seattle, by cut: the error on page one, and what came true.
RELEASED = {
    "2011-07": (0.093, Score(0.104, 1.005, 0.926, 0.65)),
    "2013-01": (0.089, Score(0.120, 0.911, 0.891, 0.57)),
    "2014-07": (0.088, Score(0.086, 0.988, 0.947, 0.59)),
    "2016-01": (0.083, Score(0.103, 0.931, 0.921, 0.56)),
}
HALF_YEAR = pd.DateOffset(months=6)
FURTHER = ["seattle", "texas_medians", "grinnell_homes", "computers", "hotel_rooms", "laptops"]


def cuts_of(table, dates, options):
    if options.cuts:
        return options.cuts.split(",")
    if table.name == "seattle":
        return list(RELEASED)
    evenly = pd.date_range(dates.min(), dates.max() - HALF_YEAR, periods=5)[1:]
    return list(evenly.strftime("%Y-%m").unique())


def together(label, outcomes):
    """Errors and widths as geometric means; the bias as the mean distance of the ratio from 1."""
    claims, scores = zip(*outcomes, strict=True)
    errors, ratios, coverages, widths = zip(*scores, strict=True)
    claim, error, width = map(geometric_mean, (claims, errors, widths))
    row(
        *(label, "", f"{claim:.1%}", f"{error:.1%}"),
        f"bias {fmean(abs(ratio - 1) for ratio in ratios):.1%}",
        *(f"{fmean(coverages):.1%}", f"{width:.0%}", f"{claim / error:.2f}"),
    )
    return error, width


def tried(table, past, clients):
    """The results of the past, and how their prices for the clients fared."""
    asked = clients.drop(columns="price")
    results = reportgen.analyze(past, target="price", date=table.date, clients=asked)
    quotes = [(client.price, client.low, client.high) for client in results.clients]
    return results, score(pd.DataFrame(quotes, columns=["price", "low", "high"]), clients["price"])


def later(options):
    """The table is every sale before a cut; the clients are the next six months', with dates."""
    for table in (table for table in chosen(options, ["seattle"]) if table.date):
        title = f"Pricing the next six months: {table.name}"
        heading(title, "cut", "clients", "page one", *COLUMNS, "page one over error")
        dates, outcomes = pd.to_datetime(table.frame[table.date]), {}
        released = RELEASED if table.name == "seattle" and not options.rows else {}
        for cut in cuts_of(table, dates, options):
            start = pd.Timestamp(cut)
            clients = table.frame[dates.between(start, start + HALF_YEAR, inclusive="left")]
            results, real = tried(table, table.frame[dates < start], clients)
            outcomes[cut] = results.headline.mdape, real
            for label, source in ((cut, outcomes), (f"{cut}, release 0.1.0", released)):
                if cut in source:
                    claim, real = source[cut]
                    cells = f"{claim:.1%}", *real.cells(), f"{claim / real.error:.2f}"
                    row(label, f"{len(clients):,}", *cells)
        now = together("together", outcomes.values())
        if outcomes.keys() == released.keys():
            error, width = np.divide(now, together("together, release 0.1.0", released.values()))
            row("over release 0.1.0", "", "", f"{error:.3f}", "", "", f"{width:.3f}", "")


def further(options):
    """As `later`, for up to 1,000 clients that lie beyond the back-test, from three even cuts."""
    heading(
        "Further ahead than was tested",
        *("table", "months ahead", "tested error", "page one expects", "error", "90% range holds"),
    )
    for table in (table for table in chosen(options, FURTHER) if table.date):
        dates, figures = pd.to_datetime(table.frame[table.date]), []
        months = (12, 18) if dates.max() > dates.min() + pd.DateOffset(months=30) else (3, 5)
        near, far = (pd.DateOffset(months=count) for count in months)
        for cut in pd.date_range(dates.min(), dates.max() - far, periods=5)[2:]:
            clients = table.frame[dates.between(cut + near, cut + far)]
            clients = clients.sample(min(len(clients), 1000), random_state=0)
            results, real = tried(table, table.frame[dates < cut], clients)
            tested, untested = results.headline.mdape, results.valuation.untested
            expected = (untested and untested.mdape) or tested
            figures.append((tested, expected, real.error, real.coverage))
        means = (f"{mean:.1%}" for mean in np.mean(figures, axis=0))
        row(table.name, "{} to {}".format(*months), *means)


def repeat_sales(pairs, count):
    """Bailey, Muth and Nourse's log levels: each resale's gain is a difference of two of them."""
    periods = np.eye(count)
    design = periods[pairs["period"]] - periods[pairs["earlier"].astype(int)]
    return np.linalg.lstsq(design, pairs["gain"])[0]


def index(options):
    for table in (table for table in chosen(options, ["seattle"]) if "pinx" in table.frame):
        periods = reportgen.analyze(table.frame, target="price").index.periods
        starts = pd.to_datetime([period.start for period in periods])
        sales = table.frame.assign(day=pd.to_datetime(table.frame[table.date])).sort_values("day")
        sales["period"] = starts.searchsorted(sales["day"], side="right") - 1
        before = sales.groupby("pinx")[["period", "price", "day"]].shift()
        pairs = sales.assign(
            earlier=before["period"],
            gain=np.log(sales["price"] / before["price"]),
            held=(sales["day"] - before["day"]).dt.days,
        )
        ours = np.log([period.level for period in periods])
        years = starts.year.unique()
        heading(
            f"The index against repeat sales: {table.name}, mean level over the first year's",
            *("index", "resales", *years[1:], "typical gap", "correlation"),
        )
        lines = {"reportgen": (None, ours)}
        # Homes that are sold again quickly have often been done up in between.
        for label, days in (("all resales", 0), ("held a year or more", 365)):
            kept = pairs[pairs["held"] >= days]
            lines[label] = len(kept), repeat_sales(kept, len(periods))
        for label, (count, levels) in lines.items():
            yearly = pd.Series(levels).groupby(starts.year).mean().to_numpy()
            agreement = f"{np.std(levels - ours):.1%}", f"{np.corrcoef(levels, ours)[0, 1]:.3f}"
            row(
                *(label, f"{count:,}" if count else ""),
                *(f"{level:.3f}" for level in np.exp(yearly[1:] - yearly[0])),
                *(agreement if count else ("", "")),
            )
