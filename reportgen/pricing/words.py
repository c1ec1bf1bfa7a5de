"""The words of titles, model names and lists, and what they say of the price."""

import re
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from reportgen.pricing.rows import Floats, Hashes, Index, Matrix, Vocabulary, firsts

# The items that must share a word for it to be learned from, and for it to be spelt out.
FEWEST_ITEMS, FEWEST_TO_SPELL = 2, 10
MOST_WORDS = 20_000
# Words in one row, and in all rows together. A longer text keeps its rarest.
MOST_SLOTS, MOST_CELLS = 64, 16_000_000
# A number is the price if it is this near to it, as written or in thousands, lakhs or millions.
NEAR_PRICE, SCALES = 0.12, np.array([1, 1e3, 1e4, 1e5, 1e6, 1e7])
STEPS, FOLDS = 14, 5

_HAN = "\u3040-\u9fff"
_WORD = re.compile(rf"\d+(?:[.,'’]\d+)*|[{_HAN}]|[^\W\d_{_HAN}]+")
_GROUPING = re.compile(r"[.,'’](?=\d{3}(?!\d)|\d\d,\d{3})")


def _words_in(chunk: str) -> list[str]:
    """Numbers and runs of letters; "320d" counts as itself too, and Chinese by pairs of signs."""
    if chunk.isascii() and chunk.isalpha():
        return [chunk]
    parts = [_GROUPING.sub("", part).replace(",", ".") for part in _WORD.findall(chunk)]
    pairs = pairwise(parts)
    return parts + [a + b for a, b in pairs if a + b in chunk]


def _occurrences(texts: Any) -> tuple[csr_array, list[str]]:
    """Which words each of the categories has, with a last row for blanks."""
    lowered = pc.utf8_lower(pa.array(texts.categories, pa.large_string()))
    lists = pc.utf8_split_whitespace(
        lowered.combine_chunks() if hasattr(lowered, "chunks") else lowered
    )
    chunks = lists.flatten().dictionary_encode()
    ends = np.append(lists.offsets.to_numpy(), np.int64(len(chunks)))
    numbers: dict[str, int] = {}
    inner = [
        [numbers.setdefault(word, len(numbers)) for word in _words_in(chunk)]
        for chunk in chunks.dictionary.to_pylist()
    ]
    flat = np.array([number for chunk in inner for number in chunk], np.intp)
    by_text = _sparse(chunks.indices.to_numpy(), ends, len(inner))
    by_chunk = _sparse(flat, np.cumsum([0, *map(len, inner)]), len(numbers))
    return by_text @ by_chunk, list(numbers)


def _sparse(columns: Any, ends: Any, width: int, kind: type = bool) -> csr_array:
    return csr_array((np.ones(len(columns), kind), columns, ends), shape=(len(ends) - 1, width))


def _hashes(found: list[str]) -> Hashes:
    return pd.util.hash_array(np.array(found, object), categorize=False)


def learn(
    name: str, texts: Any, prices: Floats, items: Index, *, first: int
) -> tuple[Vocabulary, Matrix] | None:
    """The words that items share, rarest first, without those that quote the price."""
    by_text, found = _occurrences(texts)
    by_row = by_text[texts.codes % by_text.shape[0]]
    counts = np.bincount(by_row[firsts(items)].indices, None, len(found))
    leading = (re.match(r"\d{1,15}(\.\d+)?", word) for word in found)
    numbers = np.array([float(match[0]) if match else np.nan for match in leading])
    is_year = np.array([len(word) == 4 and word.isdecimal() for word in found], bool)
    years = np.where(is_year & (numbers >= 1900) & (numbers < 2100), numbers, np.nan)
    wanted = ((counts >= FEWEST_ITEMS) | ~np.isnan(years)) & ~_quotes(by_row, numbers, prices)
    kept = np.flatnonzero(wanted)
    kept = kept[np.argsort(counts[kept], kind="stable")[-MOST_WORDS:]]
    if not kept.size:
        return None
    by_text = by_text[:, kept]
    longest = int(np.quantile(np.diff(by_text.indptr), 0.99)) + 1
    vocabulary = Vocabulary(
        name=name,
        first=first,
        width=min(longest, MOST_SLOTS, max(8, MOST_CELLS // len(prices))),
        hashes=_hashes([found[word] for word in kept]),
        words=tuple(found[word] if counts[word] >= FEWEST_TO_SPELL else "" for word in kept),
        years=np.append(years[kept], np.nan).astype(np.float32),
    )
    return vocabulary, _slots(by_text, vocabulary)[texts.codes]


def _quotes(by_row: csr_array, numbers: Floats, prices: Floats) -> Any:
    """The words that are the price in a third or more of the rows that have them."""
    rows = np.repeat(np.arange(len(prices)), np.diff(by_row.indptr))
    numeric = (numbers > 0)[by_row.indices]
    word = by_row.indices[numeric]
    ratio = numbers[word] / prices[rows[numeric]]
    near = np.any([np.abs(ratio * scale - 1) <= NEAR_PRICE for scale in SCALES], axis=0)
    return 3 * np.bincount(word, near, len(numbers)) > np.bincount(word, None, len(numbers))


def code(texts: Any, vocabulary: Vocabulary) -> Matrix:
    """New texts as the numbers of their known words."""
    by_text, found = _occurrences(texts)
    numbers = pd.Index(vocabulary.hashes).get_indexer(pd.Index(_hashes(found)))
    ends = np.append(0, np.cumsum(numbers >= 0))
    known = by_text @ _sparse(numbers[numbers >= 0], ends, len(vocabulary.hashes))
    return np.asarray(_slots(known, vocabulary)[texts.codes])


def _slots(by_text: csr_array, vocabulary: Vocabulary) -> Matrix:
    by_text.sort_indices()
    slots = np.full((by_text.shape[0], vocabulary.width), len(vocabulary.hashes), np.float32)
    starts, lengths = by_text.indptr[:-1], np.diff(by_text.indptr)
    for slot in range(vocabulary.width):
        slots[lengths > slot, slot] = by_text.indices[starts[lengths > slot] + slot]
    return slots


def bag(x: Matrix, vocabulary: Vocabulary, *, unit: bool = False) -> csr_array:
    """The rows by words. A word weighs the same in any text, unless texts are of `unit` length."""
    slots, size = x[:, vocabulary.slots].astype(np.int32, order="C"), len(vocabulary.hashes)
    lengths = (slots < size).sum(axis=1)
    words = _sparse(slots[slots < size], np.append(0, np.cumsum(lengths)), size, np.float32)
    words.data /= np.sqrt(np.repeat(lengths, lengths) if unit else vocabulary.width / 2).astype(
        np.float32
    )
    return words


def year_in(x: Matrix, vocabulary: Vocabulary) -> Matrix:
    """The earliest year that each text names: a car is built before its next inspection."""
    years = vocabulary.years[x[:, vocabulary.slots].astype(np.intp)]
    return np.asarray(np.fmin.reduce(years, axis=1))


def worth(
    words: csr_array, outcome: Floats, groups: Index, penalty: float
) -> tuple[Matrix, Matrix]:
    """Each word's weight in a ridge regression, and each row's score from the other folds' rows.

    Conjugate gradients solve for all folds at once.
    """
    fold = (groups.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)) % FOLDS
    seen = (fold[:, None] != np.arange(FOLDS + 1)).astype(np.float32)
    turned = words.T.tocsr()
    scale = 1 / (turned.power(2) @ seen + penalty)
    left = turned @ (seen * outcome[:, None].astype(np.float32))
    weights, direction = np.zeros_like(left), scale * left
    size = (left * direction).sum(axis=0)
    for _ in range(STEPS):
        moved = turned @ (seen * (words @ direction)) + penalty * direction
        step = size / ((direction * moved).sum(axis=0) + 1e-30)
        weights += step * direction
        left -= step * moved
        former, size = size, (left * left * scale).sum(axis=0)
        direction = scale * left + size / (former + 1e-30) * direction
    return weights[:, FOLDS].copy(), (words @ weights)[np.arange(len(fold)), fold]
