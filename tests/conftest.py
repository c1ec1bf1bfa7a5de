import os
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest

import reportgen


@pytest.fixture(scope="session")
def shared():
    """The folder of real tables that the project may not hold."""
    folder = os.environ.get("REPORTGEN_TABLES")
    if not folder:
        pytest.skip("REPORTGEN_TABLES does not name a folder of real tables")
    return Path(folder)


@pytest.fixture(scope="session")
def cli():
    """Run the command in a process of its own."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "reportgen", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)

    return run


@pytest.fixture(scope="session")
def boston():
    """The results of the bundled Boston study."""
    return reportgen.analyze(Path(str(files("reportgen.data") / "boston.toml")))
