"""The `inspect` command."""

from reportgen.cli.options import Commands


def register(commands: Commands) -> None:
    """Add the command."""
