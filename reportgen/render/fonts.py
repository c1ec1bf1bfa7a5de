"""The bundled typeface."""

from importlib.resources import files
from pathlib import Path

FAMILY = "Source Sans 3"
STYLES = {400: "Regular", 600: "Semibold"}


def font_file(weight: int, suffix: str = "ttf") -> Path:
    """TrueType serves the PDF and the charts; WOFF2, a quarter the size, the HTML."""
    return Path(str(files("reportgen.templates"))) / f"fonts/SourceSans3-{STYLES[weight]}.{suffix}"
