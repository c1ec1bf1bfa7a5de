"""python peer.py mljar|autogluon TABLE.csv OUT: a peer's fit of `price`, with its figures as JSON.

Run it with the Python of an environment that has the peer. `probing` is the seconds spent on timing
single rows, which do not count as the peer's.
"""

import json
import statistics
import sys
import time

import pandas as pd
from sklearn.model_selection import train_test_split


def mljar(train, out):
    from supervised import AutoML

    automl = AutoML(mode="Explain", results_path=out, ml_task="regression")
    automl.fit(train.drop(columns="price"), train["price"]).report()
    return automl


def autogluon(train, out):
    from autogluon.tabular import TabularPredictor

    predictor = TabularPredictor(
        "price", problem_type="regression", eval_metric="mae", path=out, verbosity=0
    )
    return predictor.fit(
        train, presets="best_quality", time_limit=120, dynamic_stacking=False, num_stack_levels=0
    )


def main(peer, path, out):
    table = pd.read_csv(path).astype({"price": float})
    train, test = train_test_split(table, test_size=0.2, random_state=25)
    prices = test.pop("price")
    model = {"mljar": mljar, "autogluon": autogluon}[peer](train, out)
    mae = float((prices - model.predict(test)).abs().mean())
    finished, waits = time.perf_counter(), []
    if peer == "autogluon":
        model.persist()
    for n in range(9):
        start = time.perf_counter()
        model.predict(test.iloc[[n]])
        waits.append(time.perf_counter() - start)
    figures = {"rows": len(table), "mae": mae, "one_row_ms": 1000 * statistics.median(waits)}
    print(json.dumps(figures | {"probing": time.perf_counter() - finished}))


if __name__ == "__main__":
    main(*sys.argv[1:])
