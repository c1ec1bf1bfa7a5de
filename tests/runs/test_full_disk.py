import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from studies import OWNER, write_study

# A file system of 4 MB that only this process tree sees.
ON_SMALL_DISK = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=4m none "$0" && "$@"']


def test_a_full_disk_leaves_the_last_report_and_the_ledger_intact(production, server, tmp_path):
    disk = tmp_path / "output"
    disk.mkdir()
    if not shutil.which("unshare") or subprocess.run([*ON_SMALL_DISK, disk, "true"]).returncode:
        pytest.skip("this system allows no private mount")
    study = write_study(tmp_path, server, schedule={"cron": "0 8 * * *"}, keep=1)
    (tmp_path / "made").write_bytes(pickle.dumps(production))
    script = [sys.executable, Path(__file__).with_name("full_disk.py"), study, tmp_path / "made"]
    done = subprocess.run([*ON_SMALL_DISK, disk, *script], capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    assert done.stdout.splitlines() == ["1 1 1"] * 5 + ["0"]
    assert "database or disk is full" in done.stderr
    assert "No space left on device" in done.stderr
    assert len(server.to(OWNER)) == 2
