"""Find and run the templates: the user's own folder first, then the bundled ones."""

import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from traceback import extract_tb
from typing import Any
from zlib import crc32

import jinja2
from jinja2.bccache import Bucket
from platformdirs import user_cache_dir

from reportgen.errors import InputError
from reportgen.render.cases import Cases
from reportgen.render.filters import FILTERS
from reportgen.render.palette import palette
from reportgen.results import Overview, Results
from reportgen.results.answers.answering import answered
from reportgen.results.answers.nouns import nouns
from reportgen.results.answers.overview import tally
from reportgen.results.answers.quotes import FEWEST_GRADED, account_of
from reportgen.results.clients import DETAILED
from reportgen.version import VERSION


class _Compiled(jinja2.FileSystemBytecodeCache):
    """Keeps compiled templates in the user's cache folder, as compiling them takes a second.

    They stay in memory too: each report has its own environment, and the folder may be read-only.
    """

    def __init__(self, escaped: bool) -> None:
        # All that the compiled code depends on, beside the template's own text.
        filters = [(name, hasattr(call, "jinja_pass_arg")) for name, call in FILTERS.items()]
        made_by = crc32(repr((VERSION, jinja2.__version__, sys.version, escaped, filters)).encode())
        super().__init__(user_cache_dir("reportgen"), f"{made_by:x}-%s.template")
        self._code: dict[str, bytes] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self._code.get(bucket.key, b""))
        if bucket.code is None:
            with suppress(OSError, EOFError, ValueError, UnpicklingError):
                super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key] = bucket.bytecode_to_string()
        with suppress(OSError):
            Path(self.directory).mkdir(mode=0o700, parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


_compiled = cache(_Compiled)


def jinja(folder: str | None, *, escaped: bool) -> jinja2.Environment:
    """An environment for HTML or for plain text.

    They cannot be one: Jinja trusts what a plain-text macro returns when HTML calls it.
    """
    if folder and not Path(folder).is_dir():
        raise InputError(f"there is no templates folder {folder}")
    bundled = jinja2.PackageLoader("reportgen.templates", "")
    own = [jinja2.FileSystemLoader(folder, encoding="utf-8-sig")] if folder else []
    made = jinja2.Environment(
        loader=jinja2.ChoiceLoader([*own, bundled, jinja2.PrefixLoader({"bundled": bundled})]),
        autoescape=escaped,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,
        extensions=["jinja2.ext.do", Cases],
        bytecode_cache=_compiled(escaped),
    )
    made.filters.update(FILTERS)
    return made


class Templates:
    """The templates of one report, with its results as `r` and its palette as `colours`."""

    def __init__(self, results: Results | Overview) -> None:
        self._folder = results.presentation.templates
        self._globals = {
            # A program may have changed the figures since they were answered.
            "r": answered(results) if isinstance(results, Results) else results,
            "colours": palette(results.presentation.colour),
            "nouns": nouns(results),
            "DETAILED": DETAILED,
            "FEWEST_GRADED": FEWEST_GRADED,
            "account_of": account_of,
            "tally": tally,
        }
        self._environments: dict[bool, jinja2.Environment] = {}

    def get_template(self, name: str) -> jinja2.Template:
        """Load a template. One named `*.html.j2` escapes, and so does all that it imports."""
        escaped = name.endswith(".html.j2")
        if escaped not in self._environments:
            self._environments[escaped] = jinja(self._folder, escaped=escaped)
            self._environments[escaped].globals.update(self._globals)
        return self._environments[escaped].get_template(name)

    def render(self, name: str, **values: Any) -> str:
        """Fill a template. A fault in one of the user's own names its file and line."""
        try:
            return self.get_template(name).render(values)
        except Exception as error:
            if not (where := self._own_line(error)):
                raise
            raise InputError(f"{where}: {getattr(error, 'message', None) or error}") from None

    def _own_line(self, error: Exception) -> str | None:
        """The innermost place in the user's templates that the error passed through."""
        if self._folder is None:
            return None
        for frame in reversed(extract_tb(error.__traceback__)):
            file = Path(frame.filename)
            if file.suffix in (".j2", ".css") and file.is_relative_to(self._folder):
                return f"{file}, line {frame.lineno}"
        return None
