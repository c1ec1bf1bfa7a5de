"""What all tables of the study file have in common."""

import msgspec


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One table of the study file. Subclasses check themselves in `__post_init__`."""
