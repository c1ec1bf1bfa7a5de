"""The templates' `case` tag, which picks the wording of a coded answer and leaves no gap."""

from typing import NoReturn

from jinja2 import TemplateRuntimeError, nodes
from jinja2.ext import Extension
from jinja2.parser import Parser


def unworded(answer: object, worded: list[object]) -> NoReturn:
    """Stop at an answer that the template has no words for."""
    raise TemplateRuntimeError(f"the case {answer!r} has no wording, only {worded} have")


class Cases(Extension):
    """`{% case answer %}{% when "a", "b" %}...{% when none %}...{% endcase %}`."""

    tags = {"case"}  # noqa: RUF012 (Jinja's own attribute)

    def parse(self, parser: Parser) -> nodes.Node:
        """Compile to an if whose else fails."""
        line = next(parser.stream).lineno
        answer = parser.parse_expression()
        parser.parse_statements(("name:when",))
        branches, worded = [], []
        while next(parser.stream).value == "when":
            values = [parser.parse_expression()]
            while parser.stream.skip_if("comma"):
                values.append(parser.parse_expression())
            body = parser.parse_statements(("name:when", "name:endcase"))
            test = nodes.Compare(answer, [nodes.Operand("in", nodes.List(values))])
            branches.append(nodes.If(test, body, [], []))
            worded += values
        failure = nodes.Filter(answer, "unworded", [nodes.List(worded)], [], None, None)
        first, *others = branches
        return nodes.If(first.test, first.body, others, [nodes.Output([failure])]).set_lineno(line)
