"""The failures that a user can act on, each with its exit status."""

from collections.abc import Iterable
lazy from difflib import get_close_matches


class ReportgenError(Exception):
    """A failure whose message says all that the user needs."""

    exit_status = 1


class InputError(ReportgenError):
    """The table or the settings are wrong."""

    exit_status = 2


class DeliveryError(ReportgenError):
    """The report was written, and mailing it failed."""

    exit_status = 3


class HeldError(DeliveryError):
    """The report was written, and its mail and model are held as the export looks broken."""


class PdfUnavailableError(ReportgenError):
    """The PDF renderer's system libraries are missing; every other file was written."""


def cause_of(error: BaseException) -> str:
    """An error in words, with its type unless the message was written for the user."""
    return str(error) if isinstance(error, ReportgenError) else f"{type(error).__name__}: {error}"


def did_you_mean(given: str, choices: Iterable[str], *, alike: float = 0.6) -> str:
    """Return ' Did you mean "price"?' for the nearest choice, or nothing if none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(given.casefold(), by_folded, n=1, cutoff=alike)
    return f' Did you mean "{by_folded[nearest[0]]}"?' if nearest else ""
