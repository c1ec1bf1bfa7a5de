"""The `schedule` command."""

import argparse
import sys
from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import islice
from pathlib import Path

from reportgen.cli.options import Commands, positive
from reportgen.errors import ReportgenError
lazy from reportgen.schedule import slots, timers
lazy from reportgen.schedule.loop import serve, tick_all
lazy from reportgen.schedule.slots import is_idle, schedule_of
lazy from reportgen.schedule.tick import Listener
lazy from reportgen.study import load_study


def register(commands: Commands) -> None:
    """Add the command."""
    about = "run studies on their [schedule]"
    parser = commands.add_parser("schedule", help=about, description=about)
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def action(
        name: str, command: Callable[[argparse.Namespace], int], about: str
    ) -> argparse.ArgumentParser:
        added = actions.add_parser(name, help=about, description=about)
        added.add_argument("studies", metavar="STUDY", type=Path, nargs="+", help="a study file")
        added.set_defaults(command=command)
        return added

    tick = action("tick", _tick, "run what is due, and exit")
    serve = action("serve", _serve, "keep running what is due, in the foreground")
    coming = action("next", _next, "list the coming runs")
    install = action("install", _install, "have this system tick every minute")
    for each in (tick, coming):
        each.add_argument("--now", metavar="ISO_TIME", type=_instant, help="act as of this time")
    for each in (tick, serve):
        each.add_argument("--quiet", action="store_true", help="print only errors and notices")
    coming.add_argument("--count", metavar="N", type=positive, default=5, help="by default 5")
    install.add_argument(
        "--system",
        choices=["systemd", "cron", "launchd", "windows"],
        help="by default the one that works here",
    )
    either = install.add_mutually_exclusive_group()
    either.add_argument("--print", action="store_true", help="only show what would be set up")
    either.add_argument("--remove", action="store_true", help="take the timer away again")


def _instant(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = None
    if moment is None or not 1970 <= moment.year < 9000:
        raise argparse.ArgumentTypeError(f"expected a time like 2030-01-07T08:00Z, not {text!r}")
    return moment


def _for_each(files: Sequence[Path], step: Callable[[Path], object]) -> int:
    """Take a step for each study, whatever goes wrong with another."""
    status = 0
    for file in files:
        try:
            step(file)
        except BrokenPipeError:
            raise
        except (ReportgenError, OSError) as error:
            print(f"error: {error}", file=sys.stderr)
            status = max(status, error.exit_status if isinstance(error, ReportgenError) else 1)
    return status


def _listener(quiet: bool) -> Callable[[Path], Listener]:
    def about(file: Path) -> Listener:
        def say(prefix: str, message: str) -> None:
            named = message if message.startswith(str(file)) else f"{file}: {message}"
            print(prefix + named, file=sys.stderr if prefix else sys.stdout, flush=True)

        return Listener(
            result=lambda message: None if quiet else say("", message),
            notice=lambda message: say("note: ", message),
            error=lambda message: say("error: ", message),
        )

    return about


def _tick(options: argparse.Namespace) -> int:
    def idle(file: Path) -> bool:
        try:
            return is_idle(load_study(file), options.now)
        except ReportgenError, OSError:
            # The tick proper reports it.
            return False

    due = [file for file in options.studies if not idle(file)]
    if not due:
        return 0
    return tick_all(due, options.now, _listener(options.quiet))


def _serve(options: argparse.Namespace) -> int:
    def usable(file: Path) -> bool:
        try:
            return bool(schedule_of(load_study(file)))
        except ReportgenError:
            return False

    # A broken study among others may yet be mended. With nothing else to serve, say so and go.
    if not any(map(usable, options.studies)):
        return _for_each(options.studies, lambda file: schedule_of(load_study(file)))
    serve(options.studies, _listener(options.quiet))
    return 0


def _next(options: argparse.Namespace) -> int:
    def show(file: Path) -> None:
        schedule = slots.schedule_of(load_study(file))
        now = slots.moment_for(schedule, options.now).time
        print(f"{file}: {slots.rule_in_words(schedule)}")
        for slot in islice(slots.slots_after(schedule, now), options.count):
            print(f"  {slots.in_words(slot, schedule)}")

    return _for_each(options.studies, show)


def _install(options: argparse.Namespace) -> int:
    def act(file: Path) -> None:
        if options.remove:
            print(timers.remove_timer(file, options.system))
        elif options.print:
            print(timers.show_timer(file, options.system), end="")
        else:
            print(timers.install_timer(file, options.system))

    return _for_each(options.studies, act)
