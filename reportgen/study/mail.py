"""The `[email]` and `[smtp]` tables."""

from reportgen.study.section import Section


class Email(Section, frozen=True, kw_only=True):
    """Who gets the report."""


class Smtp(Section, frozen=True, kw_only=True):
    """The server that carries it."""
