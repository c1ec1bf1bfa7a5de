"""Where a password comes from. The study file never holds one."""

import os
from pathlib import Path
lazy import shlex
lazy import subprocess

from reportgen.errors import InputError
from reportgen.study.section import Section

# Long enough to unlock a keychain or refresh a token, short enough not to stall a schedule.
COMMAND_TIMEOUT_SECONDS = 60


class WithPassword(Section, frozen=True, kw_only=True):
    """A table that may name one source of a password. Subclasses call this `__post_init__`."""

    password_env: str | None = None
    password_file: Path | None = None
    password_command: str | tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        sources = (self.password_env, self.password_file, self.password_command)
        if sum(source is not None for source in sources) > 1:
            raise ValueError("give only one of password_env, password_file and password_command")
        if self.password_env is not None and not self.password_env.isidentifier():
            raise ValueError("password_env must be the name of an environment variable")
        if self.password_command is not None and not self.password_arguments:
            raise ValueError("password_command is empty")

    @property
    def has_password(self) -> bool:
        """Whether any source is named."""
        return bool(self.password_env or self.password_file or self.password_command)

    @property
    def password_arguments(self) -> tuple[str, ...]:
        """`password_command` as a program and its arguments. No shell sees them."""
        if not isinstance(self.password_command, str):
            return self.password_command or ()
        # Backslashes separate folders on Windows, and escape nothing.
        command = self.password_command
        return tuple(shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command))

    def read_password(self, table: str, folder: Path | None = None) -> str | None:
        """Fetch the password now. Errors name `table`'s key; a command runs in `folder`."""
        if self.password_env:
            origin = f"{table}.password_env: the environment variable {self.password_env}"
            raw = os.fsencode(os.environ.get(self.password_env, ""))
        elif self.password_file:
            origin = f"{table}.password_file: {self.password_file}"
            try:
                raw = self.password_file.read_bytes()
            except OSError as error:
                raise InputError(f"{origin} cannot be read: {error.strerror}.") from None
        elif self.password_command:
            origin = f"{table}.password_command: {self.password_arguments[0]}"
            raw = _output_of(self.password_arguments, folder, origin)
        else:
            return None
        try:
            # Password stores print notes below the password.
            password = raw.decode("utf-8-sig").partition("\n")[0].removesuffix("\r")
        except UnicodeDecodeError:
            raise InputError(f"{origin} does not give UTF-8 text.") from None
        if not password:
            state = "is not set" if self.password_env else "gives an empty password"
            raise InputError(f"{origin} {state}.")
        return password


def _output_of(command: tuple[str, ...], folder: Path | None, origin: str) -> bytes:
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=COMMAND_TIMEOUT_SECONDS,
        )
    except OSError as error:
        raise InputError(f"{origin} cannot be run: {error.strerror}.") from None
    except subprocess.TimeoutExpired:
        raise InputError(f"{origin} gave no answer in {COMMAND_TIMEOUT_SECONDS} s.") from None
    if done.returncode:
        raise InputError(
            f"{origin} exited with status {done.returncode}. "
            "Its output is not shown, as it may hold the password."
        )
    return done.stdout
