"""A file, a query or a DataFrame becomes a typed table with column roles."""

from reportgen.tables.reading import read_table
from reportgen.tables.table import Clients, Table

__all__ = ["Clients", "Table", "read_table"]
