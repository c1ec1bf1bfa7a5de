"""A client's sheet as a PDF."""

from datetime import date
from typing import Any

from markupsafe import Markup
from msgspec.structs import replace

from reportgen.render.charts import CHARTS, sheet
from reportgen.render.html import printed, unescaped, without_trailing_spaces
from reportgen.render.pdf import to_pdf
from reportgen.render.templates import Templates
from reportgen.results import Results
from reportgen.results.answers.answering import answered
from reportgen.results.answers.quotes import account_of
from reportgen.results.clients import Client


class Sheets:
    """The sheets of one market, which share their templates and their stylesheet."""

    def __init__(self, results: Results, prepared: date) -> None:
        # No template, a user's own included, can name a client that it was not given.
        self._results = replace(
            answered(results),
            clients=(),
            client_summary=None,
            changes=None,
            steadiness=replace(results.steadiness, items=()),
        )
        self._templates, self._prepared = Templates(self._results), prepared.isoformat()
        self._css = self._templates.render("sheet.css.j2")

    def html(self, client: Client) -> str:
        """The source of one sheet."""

        def chart(name: str, *arguments: Any, alt: str, **words: Any) -> Markup:
            draw = (CHARTS | sheet.CHARTS)[name]
            return printed(draw(self._results, *unescaped(arguments), **unescaped(words)), alt)

        account = account_of(self._results, client)
        page = self._templates.render(
            "sheet.html.j2", c=client, a=account, chart=chart, prepared=self._prepared
        )
        return without_trailing_spaces(page)

    def pdf(self, client: Client) -> tuple[bytes, tuple[str, ...]]:
        """One sheet, and what the user should know about it."""
        return to_pdf(self.html(client), self._css)
