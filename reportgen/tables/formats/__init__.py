"""Bytes, workbooks and queries become a grid of cells."""
