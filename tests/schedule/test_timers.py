"""The timers, against stand-ins for the system's tools in a home of their own."""

import json
import os
import plistlib
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.cli import main
from reportgen.schedule import crontab, systemd
from reportgen.schedule.job import Job

STUDY = '[data]\nsource = "x.csv"\n[schedule]\ncron = "@daily"\n'
MAIL = '[email]\nfrom = "a@x.org"\nto = "b@x.org"\n[smtp]\nhost = "localhost"\nusername = "u"\n'
AWKWARD = 'my 100% "böse" it\'s $HOME `id` a\\b; #&<'
CRONTAB = """
case "$1" in
  -l) cat "$HOME/table" 2>/dev/null || { echo "${COMPLAINT:-no crontab for you}" >&2; exit 1; } ;;
  -) cat > "$HOME/table" ;;
esac
"""
LOGGED = 'echo "${0##*/} $*" >> "$HOME/calls"; exit ${STATUS:-0}'


@pytest.fixture
def home(tmp_path, monkeypatch):
    tools = tmp_path / "bin"
    tools.mkdir()
    scripts = dict.fromkeys(["systemctl", "loginctl", "launchctl", "schtasks"], LOGGED)
    for name, script in (scripts | {"crontab": CRONTAB, "vault": "echo secret"}).items():
        (tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (tools / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tools}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setattr(systemd, "LINGERING", tmp_path / "linger")
    return tmp_path


@pytest.fixture
def study(home):
    (home / AWKWARD).mkdir()
    path = home / AWKWARD / "weekly sales.toml"
    path.write_text(STUDY)
    return path


def install(*arguments):
    return main(["schedule", "install", *map(str, arguments)])


def as_cron_runs(line):
    """Vixie cron: a backslash hides % and another backslash, and a bare % ends the command."""
    command = re.match(r"(?:\\.|[^%\\])*", line.removeprefix("* * * * * ").rstrip("\n"))[0]
    command = re.sub(r"\\(.)", lambda m: m[1] if m[1] in "%\\" else m[0], command)
    return subprocess.run(["/bin/sh", "-c", command], capture_output=True, text=True, env={})


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
@pytest.mark.parametrize("folder", ["with spaces", AWKWARD])
def test_systemd_accepts_the_units(home, study, monkeypatch, folder):
    python = home / "env" / folder / "python"
    python.parent.mkdir(parents=True)
    python.symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(python))
    assert install(study, "--system", "systemd") == 0
    units = sorted((home / ".config/systemd/user").iterdir())
    assert [unit.suffix for unit in units] == [".service", ".timer"]
    done = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    calls = (home / "calls").read_text()
    assert f"systemctl --user enable --now {units[1].name}" in calls
    assert "enable-linger" in calls


def test_a_timer_that_cannot_be_started_leaves_no_units(home, study, monkeypatch):
    monkeypatch.setenv("STATUS", "1")
    assert install(study, "--system", "systemd") == 1
    assert list((home / ".config/systemd/user").iterdir()) == []


def test_the_crontab_line_runs_the_study(home, study):
    assert install(study, "--system", "cron") == 0
    done = as_cron_runs((home / "table").read_text())
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert (study.parent / "output/weekly sales/ledger.sqlite").exists()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text("\\%'\" $`#;a~*", min_size=1, max_size=12))
def test_any_word_survives_cron_and_the_shell(word):
    line = crontab.show(Job(name="job", program=("printf", "%s", word), variables={}))
    assert as_cron_runs(line).stdout == word


def test_other_crontab_lines_stay_and_ours_is_there_once(home, study):
    theirs = b"MAILTO=me\n\n# caf\xe9\n0 0 * * * backup\n"
    (home / "table").write_bytes(theirs)
    for _ in range(2):
        assert install(study, "--system", "cron") == 0
    assert (home / "table").read_bytes().removeprefix(theirs).count(b"\n") == 1
    study.unlink()
    assert install(study, "--remove") == 0
    assert (home / "table").read_bytes() == theirs


def test_an_unreadable_crontab_is_not_overwritten(home, study, monkeypatch):
    monkeypatch.setenv("COMPLAINT", "permission denied")
    assert install(study, "--system", "cron") == 1
    assert not (home / "table").exists()


@pytest.mark.parametrize("system", ["systemd", "launchd"])
def test_remove_takes_the_files_away(home, study, system):
    assert install(study, "--system", system) == 0
    assert list(home.rglob("reportgen-weekly-sales-*"))
    assert install(study, "--remove") == 0
    assert not list(home.rglob("reportgen-weekly-sales-*"))


@pytest.mark.parametrize("system", ["systemd", "cron", "launchd", "windows"])
def test_print_changes_nothing(home, study, system, capsys):
    before = set(home.rglob("*"))
    assert install(study, "--system", system, "--print") == 0
    assert "weekly sales.toml" in capsys.readouterr().out
    assert set(home.rglob("*")) == before


def test_the_path_is_text_in_the_plist_and_the_task(study, capsys):
    install(study, "--system", "launchd", "--print")
    assert plistlib.loads(capsys.readouterr().out.encode())["ProgramArguments"][-1] == str(study)
    install(study, "--system", "windows", "--print")
    arguments = ElementTree.fromstring(capsys.readouterr().out).findtext(".//{*}Arguments")
    assert arguments.endswith('"{}"'.format(str(study).replace('"', '\\"')))


def test_a_line_break_in_the_path_is_refused(home, capsys):
    path = home / "a\n* * * * * other.toml"
    path.write_text(STUDY)
    assert install(path, "--system", "cron") == 2
    assert not (home / "table").exists()


def test_a_variable_of_this_shell_is_refused(home, study, monkeypatch, capsys):
    monkeypatch.setenv("MY_PASSWORD", "swordfish")
    study.write_text(STUDY + MAIL + 'password_env = "MY_PASSWORD"')
    assert install(study, "--system", "cron") == 2
    said = capsys.readouterr().err
    assert "password_file = " in said
    assert "password_command = " in said
    assert "swordfish" not in said
    assert not (home / "table").exists()


@pytest.mark.parametrize(("login", "status"), [("me", 2), ("me:secret", 0)])
def test_so_is_the_one_that_postgres_reads_by_itself(study, monkeypatch, login, status):
    monkeypatch.setenv("PGPASSWORD", "swordfish")
    source = f'"postgresql://{login}@localhost:5432/sales"\nquery = "SELECT 1"'
    study.write_text(STUDY.replace('"x.csv"', source))
    assert install(study, "--system", "cron", "--print") == status


def test_the_timer_finds_the_same_password_program(home, study):
    study.write_text(STUDY + MAIL + f"password_command = {json.dumps(['vault', 'smtp'])}")
    assert install(study, "--system", "cron") == 0
    assert f"PATH={home / 'bin'}:/usr/bin:/bin" in (home / "table").read_text()


def test_the_way_to_homebrews_libraries_goes_into_the_job(study, capsys, monkeypatch):
    monkeypatch.setenv("DYLD_FALLBACK_LIBRARY_PATH", "/opt/homebrew/lib")
    install(study, "--system", "launchd", "--print")
    agent = plistlib.loads(capsys.readouterr().out.encode())
    assert agent["EnvironmentVariables"] == {"DYLD_FALLBACK_LIBRARY_PATH": "/opt/homebrew/lib"}
    # macOS would drop the variable on the way through a program of its own, such as env.
    assert agent["ProgramArguments"][0] == sys.executable
    install(study, "--system", "cron", "--print")
    assert "DYLD_FALLBACK_LIBRARY_PATH=/opt/homebrew/lib" in capsys.readouterr().out
