"""How to install the libraries that pip cannot: Pango for the PDF, OpenMP for boosting."""

import platform
import sys
from contextlib import suppress

# Where macOS looks for a library that is not in the usual places.
MAC_LIBRARY_PATH = "DYLD_FALLBACK_LIBRARY_PATH"

_LINES = {
    "debian": "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 libgomp1",
    "fedora": "sudo dnf install pango libgomp",
    "arch": "sudo pacman -S pango",
    "alpine": "sudo apk add pango harfbuzz-subset libgomp",
    "suse": "sudo zypper install libpango-1_0-0 libharfbuzz-subset0 libgomp1",
    "darwin": (
        "brew install pango libomp. A Python that is not Homebrew's also needs: "
        f'export {MAC_LIBRARY_PATH}="$(brew --prefix)/lib"'
    ),
    "win32": "install MSYS2, then run in its UCRT64 shell: pacman -S mingw-w64-ucrt-x86_64-pango",
}


def install_line() -> str:
    """The command for this system."""
    systems: list[str] = [sys.platform]
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        systems += [release["ID"], *release.get("ID_LIKE", "").split()]
    lines = (_LINES[system] for system in systems if system in _LINES)
    return next(lines, "install your system's packages for Pango and OpenMP")
