"""A file, a query or a DataFrame becomes a typed table with column roles."""

from reportgen.tables.reading import Markets, read_markets, read_table
from reportgen.tables.table import Clients, Table

__all__ = ["Clients", "Markets", "Table", "read_markets", "read_table"]
