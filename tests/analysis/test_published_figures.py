import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.analysis.evaluation.metrics import measure
from reportgen.analysis.evaluation.ratios import ratio_study

PUBLISHED_TRIALS = [391183.33, 419700.00, 415800.00, 420622.22, 413334.78]
PUBLISHED_TRIALS += [411931.58, 399663.16, 407232.00, 351577.61, 413700.00]


def test_boston_statistics(boston):
    target = boston.target
    assert (target.count, target.min, target.median, target.max) == (489, 105000, 438900, 1024800)
    assert (round(target.mean, 2), round(target.std, 2)) == (454342.94, 165340.28)


def test_boston_tree(boston):
    assert (boston.tree.tuned_depth, boston.tree.simplest_depth) == (4, 3)
    assert [round(c.tree_price, 2) for c in boston.clients] == [409395.00, 195416.67, 950425.00]


def test_boston_trials(boston):
    first = boston.clients[0]
    same = [round(a, 2) == b for a, b in zip(first.trials, PUBLISHED_TRIALS, strict=True)]
    assert sum(same) >= 9
    assert round(first.trial_range, 2) == 69044.61


def test_boston_verdict(boston):
    assert [client.outside_data for client in boston.clients] == [(), (), ("PTRATIO",)]
    assert boston.verdict == "screen"
    assert {"stale_data", "outside_data", "sensitive_feature"} <= {f.code for f in boston.findings}


def test_metrics_of_the_textbook_examples():
    score = measure(np.array([3, -0.5, 2, 7, 4.2]), np.array([2.5, 0, 2.1, 7.8, 5.3]))
    assert round(score.r2, 3) == 0.923
    actual, errors = np.full(18, 100.0), np.tile([5.0, 10.0], 9)
    even = measure(actual, actual + errors)
    assert (even.mae, round(even.rmse, 4), even.within_10, even.r2) == (7.5, 7.9057, 1, None)
    errors[-1] = 1000
    uneven = measure(actual, actual + errors)
    assert (uneven.mae, round(uneven.rmse, 4), uneven.bias) == (62.5, 235.8230, 62.5)


def test_dc_rentals_share_ties(shared):
    results = reportgen.analyze(
        shared / "dc_airbnb.csv",
        target="price",
        features=["accommodates", "bathrooms"],
        analysis={"split": "ordered", "test_share": 0.25},
    )
    scores = {s.feature: s for s in results.single_feature} | {m.id: m for m in results.models}
    assert (results.method.training_rows, results.method.test_rows) == (2792, 931)
    for name, expected in {
        "accommodates": (56.6186, 17727.1382, 133.1433),
        "bathrooms": (59.7223, 17014.0136, 130.4378),
        "mean_baseline": (72.3377, 22064.9982, 148.5429),
    }.items():
        found = scores[name]
        assert (found.mae, found.mse, found.rmse) == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(
    ("name", "expected", "outside"),
    [
        ("1_1", (0.8639, 29.818, 0.9833, 0.2323), ("median_ratio", "cod", "prb")),
        ("1_4", (0.8200, 14.524, 0.9766, 0.1355), ("median_ratio", "prd", "prb")),
        ("d_1", (0.9098, 7.507, 1.0269, -0.1198), ("prb",)),
    ],
)
def test_assessors_tables(shared, name, expected, outside):
    table = pd.read_csv(shared / "ratio_tables" / f"iaao_table_{name}.csv").astype(float)
    columns = table.sale_price.to_numpy(), table.estimate.to_numpy()
    study = ratio_study(*columns, homes=True)
    figures = study.median_ratio, study.cod, study.prd, study.prb
    assert tuple(map(round, figures, (4, 3, 4, 4), strict=True)) == expected
    assert study.outside == outside
    assert ratio_study(*columns, homes=False).outside is None
