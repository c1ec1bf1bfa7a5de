"""The advice on system libraries, and the script that installs them, against stand-ins."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from reportgen.system import install_line

SCRIPT = Path(__file__).parents[2] / "scripts/system-libraries.sh"


@pytest.mark.parametrize(
    ("system", "words"), [("darwin", "DYLD_FALLBACK_LIBRARY_PATH"), ("win32", "ucrt-x86_64-pango")]
)
def test_the_advice_fits_the_system(monkeypatch, system, words):
    monkeypatch.setattr(sys, "platform", system)
    assert words in install_line()


@pytest.mark.parametrize("subset", [True, None])
def test_harfbuzz_subset_is_installed_where_only_it_is_missing(tmp_path, subset):
    (tmp_path / "weasyprint/text").mkdir(parents=True)
    for name in ("lightgbm.py", "weasyprint/__init__.py", "weasyprint/text/__init__.py"):
        (tmp_path / name).touch()
    (tmp_path / "weasyprint/text/ffi.py").write_text(f"harfbuzz_subset = {subset}")
    (calls := tmp_path / "calls").touch()
    for name in ("apt-get", "sudo"):
        (tmp_path / name).write_text('#!/bin/sh\necho "$@" >> calls\n')
        (tmp_path / name).chmod(0o755)
    env = os.environ | {"PATH": f"{tmp_path}:{os.defpath}", "PYTHONPATH": str(tmp_path)}
    subprocess.run(["sh", SCRIPT, sys.executable], cwd=tmp_path, env=env, check=True)
    assert ("libharfbuzz-subset0" in calls.read_text()) == (subset is None)
