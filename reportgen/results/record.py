"""What all parts of the results have in common."""

import msgspec


class Record(msgspec.Struct, frozen=True):
    """A frozen part of `results.json`."""
