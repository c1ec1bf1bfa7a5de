"""One report for each value of a column, and an overview of them all."""
