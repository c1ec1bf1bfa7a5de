"""When two spellings are one label. Tables, runs and mailing lists must agree on it."""

import re
import unicodedata


def label_key(label: str) -> str:
    """What stays of a label when case, width, a final stop and hyphens for spaces do not count."""
    label = unicodedata.normalize("NFKC", label)
    if label[-1:] in (".", "。") and label[-3:-1].isalpha() and len(label) > 2:
        label = label[:-1]
    # In short codes, "a" and "A" may well be two things.
    if len(label) == 1:
        return label
    if label.isdecimal():
        return label.lstrip("0") or "0"
    return re.sub(r"(?<=[^\W\d_])\.?[\s_‐–-]+(?=[^\W\d_])", " ", " ".join(label.casefold().split()))
