"""LightGBM's trees, and the text that stands for them in a model file."""

import re
from typing import Any, Self

import numpy as np

from reportgen.pricing.rows import Floats, Matrix
lazy from reportgen.pricing.libraries import load_lightgbm

MOST_TREES, MOST_LEAVES, MOST_FEATURES = 2000, 256, 20_000
_HEAD = (
    "tree\nversion=v4\nnum_class=1\nnum_tree_per_iteration=1\nlabel_index=0\n"
    "max_feature_idx={last}\nobjective=regression\nfeature_names={names}\nfeature_infos={infos}\n\n"
)
_WHOLE = ("split_feature", "decision_type", "left_child", "right_child")
# A numeric split, by where it sends gaps and by what counts as one.
_DECISIONS = (0, 2, 4, 6, 8, 10)


class Booster:
    """Trees that are grown and run on one thread, so that any `--jobs` gives the same."""

    def __init__(self, booster: Any) -> None:
        self._booster = booster

    @classmethod
    def grow(
        cls, features: Matrix, outcome: Floats, weights: Floats, rounds: int, **settings: Any
    ) -> Self:
        """Fit the trees."""
        settings |= {"deterministic": True, "num_threads": 1, "verbose": -1}
        lightgbm = load_lightgbm()
        data = lightgbm.Dataset(features, outcome, weight=weights, params=settings)
        grown = lightgbm.train(settings, data, rounds, keep_training_booster=True)
        return cls(grown.free_dataset())

    def between(self, features: Matrix, first: int, stop: int) -> Floats:
        """The sum of these trees."""
        if first >= self._booster.current_iteration():
            return np.zeros(len(features))
        return np.asarray(
            self._booster.predict(
                features, start_iteration=first, num_iteration=stop - first, num_threads=1
            )
        )

    def text(self) -> str:
        """The trees in LightGBM's format."""
        return _rewritten(self._booster.model_to_string())

    @classmethod
    def read(cls, text: str) -> Self:
        """LightGBM trusts what it loads, so it gets only text that was written anew."""
        checked = _rewritten(text)
        return cls(load_lightgbm().Booster(model_str=checked))


def _rewritten(text: str) -> str:
    """The fields that prediction needs. Raises unless they make proper trees."""
    head, *trees = re.split(r"\nTree=\d+\n", text.partition("end of trees")[0])
    features = int(_fields(head)["max_feature_idx"]) + 1
    if not (0 < features <= MOST_FEATURES and 0 < len(trees) <= MOST_TREES):
        raise ValueError("too many trees or features, or none")
    names = " ".join(f"f{number}" for number in range(features))
    return (
        _HEAD.format(last=features - 1, names=names, infos=" ".join(["none"] * features))
        + "".join(f"Tree={n}\n{_tree(_fields(tree), features)}\n" for n, tree in enumerate(trees))
        + "end of trees\n"
    )


def _fields(block: str) -> dict[str, str]:
    return {key: value for key, _, value in (line.partition("=") for line in block.splitlines())}


def _tree(fields: dict[str, str], features: int) -> str:
    leaves = int(fields["num_leaves"])
    lists: dict[str, list[Any]] = {key: list(map(int, fields[key].split())) for key in _WHOLE}
    lists["threshold"] = list(map(float, fields["threshold"].split()))
    values = list(map(float, fields["leaf_value"].split()))
    # A child is a later node, or leaf n written as -n - 1.
    children = (c for key in _WHOLE[2:] for c in enumerate(lists[key]))
    if not (
        0 < leaves == len(values) <= MOST_LEAVES
        and all(len(numbers) == leaves - 1 for numbers in lists.values())
        and all(0 <= feature < features for feature in lists["split_feature"])
        and all(kind in _DECISIONS for kind in lists["decision_type"])
        and all(node < child < leaves - 1 or -leaves <= child < 0 for node, child in children)
        and np.isfinite(values).all()
        and not np.isnan(lists["threshold"]).any()
    ):
        raise ValueError("a tree is malformed")
    lines = (f"{k}={' '.join(map(repr, v))}\n" for k, v in (lists | {"leaf_value": values}).items())
    return f"num_leaves={leaves}\nnum_cat=0\n{''.join(lines)}"
