"""The `[data]` table: where the rows come from and how to read them."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from reportgen.study.secrets import WithPassword


class Data(WithPassword, frozen=True, kw_only=True):
    """The table to study. The password, if any, is the database's."""

    source: str
    query: str | None = None
    target: str | None = None
    features: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()
    clients: Path | None = None
    estimates: str | None = None
    split_by: str | None = None
    date: str | None = None
    identify: tuple[str, ...] = ()
    currency: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    encoding: str | None = None
    sheet: str | None = None
    nominal_share: Annotated[float, Meta(ge=0, lt=1)] = 0.01

    def __post_init__(self) -> None:
        super().__post_init__()
        scheme, is_url, address = self.source.partition("://")
        if not is_url or scheme.lower().startswith("sqlite"):
            return
        # The URL's last part names the study and its folder, so it must hold no password.
        if "password=" in address.lower():
            raise ValueError("give the password through password_env, not as a URL parameter")
        if "/" not in address.rpartition("@")[2].rstrip("/"):
            raise ValueError("source must name the database, as in postgresql://user@host/sales")
