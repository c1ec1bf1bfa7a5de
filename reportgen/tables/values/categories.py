"""Labels and yes-or-no answers: one spelling for each, however the cells vary."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from reportgen.spelling import label_key
from reportgen.tables.cells import BLANK, MISSING, Cells, Floats, Indices
from reportgen.tables.names import tidy
from reportgen.tables.values.postcodes import compact, district, wider_codes

_YES = "yes y true t ja j wahr oui vrai si sí sì sim verdadero tak evet да истина 是 有 あり ✓ ✔"
_NO = "no n false f nein falsch nee nej non faux não nao falso nie hayır нет ложь 否 无 無 なし ✗"
_ANSWERS = dict.fromkeys(_YES.split(), 1.0) | dict.fromkeys(_NO.split(), 0.0)
_DIGIT_ANSWERS = {"1": 1.0, "0": 0.0, "1.0": 1.0, "0.0": 0.0}


def read_answers(cells: Cells) -> Floats:
    """Each distinct cell as 1 for yes, 0 for no and NaN for anything else."""
    known = _ANSWERS | _DIGIT_ANSWERS | {"x": 1.0}
    return np.array([known.get(text.casefold(), np.nan) for text in cells.text.to_pylist()])


def holds_answers(cells: Cells) -> bool:
    """Whether the column says yes or no in words, or has ticks among empty cells."""
    if cells.all_numbers or len(cells.distinct) > 12:
        return False
    stated = {text.casefold() for text in cells.text.filter(~cells.missing).to_pylist()}
    # Alone, "N" may be north and "F" a grade.
    if stated == {"x"} or any(_ANSWERS.get(word) for word in stated):
        letters = "".join(sorted(word for word in stated if len(word) == 1 and word.isalpha()))
        plain = (
            letters in ("", "x", "y", "t", "j", "ny", "ft", "jn", "n", "f") or not letters.isascii()
        )
        return plain and (stated == {"x"} or stated <= _ANSWERS.keys() | _DIGIT_ANSWERS.keys())
    return False


def read_labels(
    cells: Cells, *, postcode: bool = False, known: Sequence[str] = (), cut: int = 0
) -> tuple[Indices, NDArray[np.object_]]:
    """Each distinct cell's position among the sorted labels, -1 for none, and those labels.

    Cells that differ only in case or spacing take the `known` spelling, or else the commonest.
    A postcode becomes its district if `cut` says so, or if only the district is known.
    """
    texts = [_label(text, postcode) for text in cells.text.to_pylist()]
    spelling = {_key(label, postcode): label for label in known}
    if postcode and cut and not known:
        texts = [district(text, cut) for text in texts]
    elif postcode and known:
        for index, text in enumerate(texts):
            found = (c for c in (text, *wider_codes(text, cut)) if _key(c, True) in spelling)
            texts[index] = next(found, district(text, cut) if cut else text)
    keys = [_key(text, postcode) for text in texts]
    blank = cells.matching(MISSING if postcode else BLANK)
    for index in np.argsort(-cells.counts, kind="stable").tolist():
        spelling.setdefault(keys[index], texts[index])
    chosen = ["" if gap else spelling[key] for key, gap in zip(keys, blank.tolist(), strict=True)]
    labels = sorted(set(chosen) - {""})
    position = {label: index for index, label in enumerate(labels)}
    positions = np.array([position.get(label, -1) for label in chosen], np.int32)
    return positions, np.array(labels, dtype=object)


def _label(text: str, postcode: bool) -> str:
    if not (text.isascii() and text.isalnum()):
        text = tidy(text)
        # Excel's ="02134", a code that went through a float, and the four digits after a ZIP code.
        found = re.fullmatch(r'="(.*)"|(\d+)\.0' + (r"|(\d{5})-\d{4}" if postcode else ""), text)
        if found:
            return found[found.lastindex or 0]
    return text


def _key(label: str, postcode: bool) -> str:
    if postcode:
        # A spreadsheet drops the zeros in front.
        return compact(label).lstrip("0")
    return label_key(label)
