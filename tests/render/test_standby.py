"""The renderer that waits for a program's first report."""

import subprocess
import sys
import textwrap

import pytest
from invented import homes

from reportgen.processes import cores

pytestmark = pytest.mark.skipif(cores() < 2, reason="no core to spare")
START = """
import sys, time, psutil, reportgen
from reportgen.render import standby
children = psutil.Process().children
"""


def program(folder, text):
    homes(120).to_csv(folder / "sales.csv", index=False)
    command = [sys.executable, "-c", START + textwrap.dedent(text)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_the_child_draws_what_the_program_itself_would(tmp_path):
    said = program(
        tmp_path,
        """
        results = reportgen.analyze("sales.csv")
        for folder in "ab":
            reportgen.write_report(results, folder, formats=["html"])
            print("reportgen.render.html" in sys.modules, len(children()))
        """,
    )
    assert said == ["False", "0", "True", "0"]
    assert (tmp_path / "a/report.html").read_text() == (tmp_path / "b/report.html").read_text()


def test_a_child_that_died_is_not_missed(tmp_path):
    program(
        tmp_path,
        """
        results = reportgen.analyze("sales.csv")
        (renderer,) = (c for c in children() if "reportgen.render.child" in c.cmdline())
        renderer.kill()
        reportgen.write_report(results, "out", formats=["html"])
        """,
    )
    assert "</html>" in (tmp_path / "out/report.html").read_text()


def test_no_child_stays_for_a_program_that_writes_no_report(tmp_path):
    said = program(
        tmp_path,
        """
        standby.PATIENCE = 0
        reportgen.analyze("sales.csv", jobs=1)
        print(len(children()))
        reportgen.analyze("sales.csv")
        for _ in range(200):
            time.sleep(0.1 if children() else 0)
        print(len(children()))
        """,
    )
    assert said == ["0", "0"]
