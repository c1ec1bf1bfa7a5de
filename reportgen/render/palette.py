"""One accent colour and greys, which stay apart in greyscale and for colour-blind readers."""

from msgspec import Struct

# WCAG's least contrast for text, here against white.
CONTRAST = 4.5


class Palette(Struct, frozen=True):
    """The accent, two tints of it, and the fixed greys."""

    accent: str
    tint: str
    wash: str
    ink: str = "#1c2430"
    muted: str = "#5a6472"
    grey: str = "#aab1bb"
    rule: str = "#dde1e6"


def palette(colour: str) -> Palette:
    """Build the palette, darkening a colour too pale to read as text."""
    channels = [float(byte) for byte in bytes.fromhex(colour.removeprefix("#"))]
    while 1.05 / (_luminance(channels) + 0.05) < CONTRAST:
        channels = [float(int(0.97 * channel)) for channel in channels]

    def lightened(share: float) -> str:
        return "#" + bytes(round(c + (255 - c) * share) for c in channels).hex()

    return Palette(accent=lightened(0), tint=lightened(0.74), wash=lightened(0.93))


def _luminance(channels: list[float]) -> float:
    red, green, blue = (
        c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4
        for c in (channel / 255 for channel in channels)
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue
