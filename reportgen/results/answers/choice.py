"""Choose among cases."""


def first[Case](*cases: tuple[Case, object], otherwise: Case) -> Case:
    """The first case whose condition holds."""
    return next((case for case, holds in cases if holds), otherwise)
