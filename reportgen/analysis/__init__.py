"""Numbers and coded findings from a table. Nothing here writes prose, draws or opens a file."""
