"""Undo what programs did to a cell's text, and bring its digits and signs to ASCII."""

import ast
import html
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import ftfy

# Garbling turns one character into several, of which one may have become a space.
_SEVERAL = r"[^\x00-\x7f]{2}|[ÂÃ] "
# If this many cells from all over a column are sound, the others are taken to be.
_TRIED = 2000
_STRING = r"""u?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_LIST = rf"^(\[\s*(({_STRING},?\s*)*|-?\d+(\.\d+)?)\s*\]|\(({_STRING},\s*)+({_STRING})?\))$"
_ENTITY = r"&(?:#\d{2,6}|#x[\da-fA-F]{2,5}|[a-zA-Z]{2,8}\d?);"
_TAG = r"</?(?:b|i|p|br|em|sup|span|div|strong)(?: [^<>]*|/)?>"
# Tags are a scraper's where they wrap an amount. Among words they are the user's own text.
_AMOUNT = re.compile(r"\D{0,6}\d[\d\W]*\D{0,10}")
FRACTIONS = "¼-¾⅐-⅞"
_POWER = r"(?i:[mмtd米]|met(?:er|re)s?)[²³]"
_MARK = rf"⁽?[^\P{{No}}{FRACTIONS}]+⁾?"
_SIGNS = dict(zip("−–—’‘٫٬،", "---''.,,", strict=True))


def mended(text: str) -> str:
    """Text as it was before a program decoded it wrongly: "mÂ²" is "m²"."""
    if text.isascii() or not re.search(_SEVERAL, text):
        return text
    # A lone sign, such as the 억 of "5ì–µ", is too little for ftfy to go by, but a digit vouches.
    if re.search(r"\d ?[Â-ï][^\x00-\x7f]|[Â-ï][^\x00-\x7f]{1,2} ?\d", text):
        with suppress(UnicodeError):
            text = ftfy.apply_plan(text, [("encode", "sloppy-windows-1252"), ("decode", "utf-8")])
    return ftfy.fix_encoding(text)


def as_typed(text: pa.Array) -> pa.Array:
    """Distinct cells, mended, and without a scraper's brackets, quotes and HTML."""
    if not is_ascii(text):
        suspect = pc.match_substring_regex(text, _SEVERAL)
        cells = text.filter(suspect)
        tried = cells.take(np.arange(0, len(cells), len(cells) // _TRIED + 1)).to_pylist()
        if any(mended(cell) != cell for cell in tried):
            text = _changed(text, suspect, mended)
    # Looking through all bytes at once is many times as quick as a pattern.
    raw = bytes(text.buffers()[2] or b"")
    if b"[" in raw or (b"(" in raw and pc.any(pc.starts_with(text, "(")).as_py()):
        text = _changed(text, pc.match_substring_regex(text, _LIST), _unlisted)
    if (b"&" in raw and b";" in raw) or b"<" in raw:
        text = _changed(text, pc.match_substring_regex(text, f"{_ENTITY}|{_TAG}"), _as_shown)
    return text


def plain_text(text: pa.Array) -> pa.Array:
    """Text with the full-width forms, special spaces and digits of other scripts made ASCII.

    Nothing else becomes a digit. A raised or circled figure is a footnote mark, or a unit's power.
    """
    if is_ascii(text):
        return text
    text = _changed(text, pc.invert(pc.string_is_ascii(text)), _plain)
    # A mark between two digits must not join them.
    text = pc.replace_substring_regex(text, rf"(\d)(?:{_MARK})([.,]?\d)", r"\1*\2")
    return pc.replace_substring_regex(text, rf"({_POWER})|{_MARK}", r"\1")


class _Plain(dict[int, str]):
    """Each character's plain form, worked out when it is first met."""

    def __missing__(self, code: int) -> str:
        sign = chr(code)
        plain = _SIGNS.get(sign) or unicodedata.normalize("NFKC", sign)
        if sign.isdecimal():
            plain = str(int(sign))
        elif sign in "\u200e\u200f\u061c":
            plain = ""
        elif sign in "⁽⁾" or re.search(r"\d", plain):
            # "㎡" is "m2" once normalised.
            power = re.fullmatch(r"([a-z]+)([23])", plain)
            plain = power[1] + "²³"[int(power[2]) - 2] if power else sign
        self[code] = plain
        return plain


_PLAIN = _Plain()


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.translate(_PLAIN))


def _as_shown(cell: str) -> str:
    # A raised figure is a power or a footnote mark, and must not join the number before it.
    bare = re.sub(r"<sup>(\d)</sup>", lambda found: "⁰¹²³⁴⁵⁶⁷⁸⁹"[int(found[1])], cell)
    bare = _unescaped(re.sub(_TAG, " ", re.sub(r"(?<=\d)<sup>", "*", bare)))
    return bare if _AMOUNT.fullmatch(bare.strip()) else _unescaped(cell)


def _unescaped(cell: str) -> str:
    return re.sub(_ENTITY, lambda found: html.unescape(found[0]), cell)


def _unlisted(cell: str) -> str:
    values = []
    for string in re.findall(_STRING, cell):
        value = string.removeprefix("u")[1:-1]
        if "\\" in value and not re.search(r"\\[^\\'\"nrtux]", value):
            with suppress(SyntaxError, ValueError):
                value = ast.literal_eval(string).encode(errors="replace").decode()
        values.append(mended(value).strip())
    return ", ".join(filter(None, values)) if values else cell[1:-1]


def is_ascii(text: pa.Array) -> bool:
    """Whether every string is."""
    return pc.all(pc.string_is_ascii(text)).as_py() is not False


def _changed(text: pa.Array, chosen: pa.Array, change: Callable[[str], str]) -> pa.Array:
    cells = [change(cell) for cell in text.filter(chosen).to_pylist()]
    return pc.replace_with_mask(text, chosen, pa.array(cells, text.type))
