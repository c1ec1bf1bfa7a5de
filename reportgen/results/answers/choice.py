"""Choose among cases."""

from typing import TypeVar

Case = TypeVar("Case")


def first(*cases: tuple[Case, object], otherwise: Case) -> Case:
    """The first case whose condition holds."""
    return next((case for case, holds in cases if holds), otherwise)
