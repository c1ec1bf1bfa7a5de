"""python plain.py TABLE.csv OUT [--jobs N]: the classic study of `price`, in stock library calls.

It writes statistics, learning and complexity curves, a tuned tree, ten trials and two
nearest-neighbour errors to HTML and PDF. With no ranges, stronger models or checks of the data, it
does less than reportgen.
"""

import argparse
import base64
import io
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd
import weasyprint
from matplotlib.figure import Figure
from sklearn import metrics
from sklearn.model_selection import (
    GridSearchCV,
    ShuffleSplit,
    learning_curve,
    train_test_split,
    validation_curve,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

DEPTHS = range(1, 11)
SCORES = {
    "MAE": metrics.mean_absolute_error,
    "MSE": metrics.mean_squared_error,
    "RMSE": metrics.root_mean_squared_error,
    "R²": metrics.r2_score,
}
PAGE = """<meta charset="utf-8">
<style>body { font-family: sans-serif } img { width: 100% }</style>
<h1>Prices</h1>
{% for table in tables %}{{ table.round(2).to_html() | safe }}{% endfor %}
{% for chart in charts %}<img src="data:image/png;base64,{{ chart }}">{% endfor %}
<p>Depth {{ depth }} prices the first rows at {{ prices }}. Ten trials give {{ trials }}.</p>
"""


def numbers(path):
    """Labels become codes, and blanks the column's median."""
    table = pd.read_csv(path)
    for name in table.select_dtypes(exclude="number"):
        table[name] = pd.Categorical(table[name]).codes
    return table.fillna(table.median()).fillna(0)


def tree(depth=None):
    return DecisionTreeRegressor(max_depth=depth, random_state=1)


def chart(curves, side):
    figure = Figure(figsize=(9, 6), layout="tight")
    for place, (ticks, *lines) in enumerate(curves, 1):
        axes = figure.add_subplot(side, side, place)
        for scores in lines:
            middle, spread = scores.mean(axis=1), scores.std(axis=1)
            axes.plot(ticks, middle, marker="o")
            axes.fill_between(ticks, middle - spread, middle + spread, alpha=0.15)
    image = io.BytesIO()
    figure.savefig(image, format="png")
    return base64.b64encode(image.getvalue()).decode()


def study(table, jobs):
    features = table.drop(columns="price")
    x, y = features.to_numpy(float), table["price"].to_numpy(float)
    scoring = {
        "cv": ShuffleSplit(10, test_size=0.2, random_state=0),
        "scoring": "r2",
        "n_jobs": jobs,
    }

    def tuned(seed):
        x_train, _, y_train, _ = train_test_split(x, y, test_size=0.2, random_state=seed)
        search = GridSearchCV(tree(), {"max_depth": DEPTHS}, **scoring)
        return search.fit(x_train, y_train).best_estimator_

    sizes = np.linspace(5, 0.8 * len(y) - 1, 9).astype(int)
    learning = [learning_curve(tree(d), x, y, train_sizes=sizes, **scoring) for d in (1, 3, 6, 10)]
    by_depth = validation_curve(tree(), x, y, param_name="max_depth", param_range=DEPTHS, **scoring)
    best = tuned(25)
    x_train, x_test, y_train, y_test = train_test_split(x, y, test_size=0.2, random_state=25)
    estimates = {"tuned tree": best.predict(x_test)}
    for n, name in enumerate(features.columns[:2]):
        neighbours = KNeighborsRegressor(5).fit(x_train[:, [n]], y_train)
        estimates[f"neighbours by {name}"] = neighbours.predict(x_test[:, [n]])
    errors = {
        model: {name: score(y_test, prices) for name, score in SCORES.items()}
        for model, prices in estimates.items()
    }
    return jinja2.Template(PAGE, autoescape=True).render(
        tables=[table.describe().T, pd.DataFrame(errors).T],
        charts=[chart(learning, 2), chart([(DEPTHS, *by_depth)], 1)],
        depth=best.max_depth,
        prices=best.predict(x[:3]).round(2),
        trials=[round(tuned(seed).predict(x[:1]).item(), 2) for seed in range(10)],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("table")
    parser.add_argument("out", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    html = study(numbers(options.table), options.jobs)
    options.out.mkdir(parents=True, exist_ok=True)
    (options.out / "report.html").write_text(html, encoding="utf-8")
    weasyprint.HTML(string=html).write_pdf(options.out / "report.pdf")
