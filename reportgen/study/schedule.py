"""The `[schedule]` table."""

from reportgen.study.section import Section


class Schedule(Section, frozen=True, kw_only=True):
    """When the study runs by itself."""
