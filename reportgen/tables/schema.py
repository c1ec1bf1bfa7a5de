"""All that reading new rows needs to know of the table. A pricer carries it."""

from hashlib import sha256
from typing import Literal

from msgspec import Struct

from reportgen.tables.names import fold
from reportgen.tables.values.forms import Form


class Schema(Struct, frozen=True, kw_only=True):
    """The features' forms, and the study's settings for reading cells."""

    features: tuple[Form, ...]
    # The digest of every column's name: one that was left out is known, but not stored.
    columns: frozenset[str]
    # The features that say when a price was set, with their values in the latest row.
    latest: dict[str, float | str | None]
    target: str = ""
    typical_price: float = 1.0
    currency: str | None = None
    texts: tuple[Form, ...] = ()
    # The columns that give a row's date, whether or not they are features.
    dates: tuple[Form, ...] = ()
    # The digests of the column that names items, and of all that hold ids.
    key: str | None = None
    ids: frozenset[str] = frozenset()
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    encoding: str | None = None

    def knows(self, name: str) -> bool:
        """Whether the table has a column of this name."""
        return name_digest(name) in self.columns


def name_digest(name: str) -> str:
    """A short stand-in for a column's name, whatever its case and spacing."""
    return sha256(fold(name).encode(errors="replace")).hexdigest()[:12]
