"""When two spellings are one label. Tables, runs and mailing lists must agree on it."""

import re


def label_key(label: str) -> str:
    """What stays of a label when case does not count, and a hyphen between words is a space."""
    # In short codes, "a" and "A" may well be two things.
    if len(label) == 1:
        return label
    if label.isdecimal():
        return label.lstrip("0") or "0"
    return re.sub(r"(?<=[^\W\d_])\.?[\s_‐–-]+(?=[^\W\d_])", " ", " ".join(label.casefold().split()))
