"""However a table is garbled, annotated or re-headed, no number becomes another number."""

import numpy as np
import pandas as pd
import pytest

from reportgen.errors import InputError

ROWS = 80
NAMES = {
    "price": ["price", "Kaufpreis", "価格", "Cena (zł)", "fiyat", "x1"],
    "area": ["area", "Fläche", "面積（㎡）", "powierzchnia¹", "alan", "x2"],
    "fee": ["fee", "Hausgeld", "管理費", "czynsz", "aidat", "x3"],
}
SIGNS = ["{}", "₹{}", "{} €", "£{}", "{} zł", "{}円", "{} руб.", "₩{}"]
SCALES = {"{}万円": 1e4, "{}만": 1e4, "₹{} Lac": 1e5, "{} тыс. ₽": 1e3, "{}k €": 1e3}
UNITS = ["{}", "{} m²", "{}㎡", "{} м²", "{}m2"]
NOTES = ["¹", "²", "⁽³⁾", "①", "*", " [4]", " (2019)", " (approx.)", "（壁芯）", "†"]
# The mark between thousands, and the decimal mark.
NOTATIONS = [("", "."), (",", "."), (".", ","), (" ", ","), ("\xa0", ","), ("'", ".")]


def garbled(text, page):
    return "".join(bytes([b]).decode(page, "ignore") or chr(b) for b in text.encode())


def damaged(seed):
    """A table's true numbers, the names that they go by, and the text of its file."""
    random = np.random.default_rng(seed)

    def any_of(choices):
        return choices[random.integers(len(choices))]

    area = random.uniform(30, 1500, ROWS).round(any_of([0, 1, 2]))
    step = any_of([1, 50])
    true = pd.DataFrame(
        {
            "area": area,
            "fee": (random.uniform(400, 4000, ROWS) / step).round() * step,
            "price": ((area + 300) * random.uniform(150, 700, ROWS)).round(any_of([0, -2, -3])),
        }
    )
    gap, mark = any_of(NOTATIONS)
    money, page = any_of(SIGNS), any_of([None, "cp1252", "latin-1"])
    written, priced = {}, any_of([money, money, any_of(list(SCALES))])
    for column, shape in (("area", any_of(UNITS)), ("fee", money), ("price", priced)):
        noted, listed = any_of([0, 0.05, 0.5, 1]), random.random() < 0.2
        cells = []
        for number in true[column] / SCALES.get(shape, 1):
            cell = shape.format(f"{number:,.10g}".translate({44: gap, 46: mark}))
            cell += any_of(NOTES) * (random.random() < noted)
            cells.append(repr([cell]) if listed else cell)
        written[any_of(NAMES[column])] = cells
    lines = pd.DataFrame(written).to_csv(index=False, sep=";").split("\n")
    share = any_of([0.1, 1]) if page else 0
    lines = [garbled(line, page) if random.random() < share else line for line in lines]
    title = any_of(["", "Sales 2024\n\n", "Export;2024-01-31\n"])
    return true, dict(zip(true, written, strict=True)), title + "\n".join(lines)


@pytest.mark.parametrize("first", range(0, 120, 40))
def test_the_same_numbers_or_a_doubt_or_a_refusal(read, first):
    right = 0
    for seed in range(first, first + 40):
        true, names, text = damaged(seed)
        try:
            table = read(text, target=names["price"])
        except InputError:
            continue
        true = true[true.price.isin(table.prices)]
        assert table.prices.tolist() == true.price.tolist(), seed
        right += len(true)
        for column in ("area", "fee"):
            if names[column] not in {doubt.column for doubt in table.doubts}:
                assert table.kinds.get(names[column]) == "numeric", (seed, column)
                found = table.features[names[column]].to_numpy()
                same = found == true[column].to_numpy()
                assert (same | np.isnan(found)).all(), (seed, column)
                right += same.sum()
    # Doubts, refusals and gaps are no way out.
    assert right > 0.85 * 40 * 3 * ROWS
