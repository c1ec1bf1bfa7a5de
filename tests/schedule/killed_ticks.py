"""Run ticks in forked processes that SIGKILL themselves just before their Nth lasting effect.

Reads "TIME N" a line at a time, and answers with the tick's exit status. The report is made
beforehand, which leaves every commit, file operation and SMTP command as a moment to die at.
"""

import itertools
import os
import pickle
import signal
import sqlite3
import sys
from pathlib import Path

from reportgen.cli import main
from reportgen.delivery.letters import Contents, write_letter
from reportgen.render import charts
from reportgen.schedule import tick
from reportgen.study import load_study

EFFECTS = {"os.rename", "os.symlink", "os.rmdir", "socket.connect", "smtplib.send"}


def lasts(event, arguments):
    if event == "os.mkdir":
        return not Path(arguments[0]).exists()
    return event in EFFECTS or (event == "open" and arguments[1] == "x")


def die_at(last):
    steps, connect = itertools.count(1), sqlite3.connect

    def step(counts):
        if counts and next(steps) == last:
            os.kill(os.getpid(), signal.SIGKILL)

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(lambda statement: step(statement == "COMMIT"))
        return connection

    sqlite3.connect = traced
    sys.addaudithook(lambda event, arguments: step(lasts(event, arguments)))


if __name__ == "__main__":
    study, made = sys.argv[1:]
    production = pickle.loads(Path(made).read_bytes())
    results = production.editions[0].results
    chart = charts.email_png(results)
    charts.email_png = lambda results: chart
    # Compiles the templates, once for all the forks.
    write_letter(Contents(results=results, files={}), load_study(study).email)
    tick.produce_apart = lambda *arguments, **options: production
    for line in sys.stdin:
        now, last = line.split()
        if (child := os.fork()) == 0:
            die_at(int(last))
            os._exit(main(["schedule", "tick", study, "--now", now, "--quiet"]))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
