"""What each column and row is for: ids, leaks, items, sale dates and people."""
