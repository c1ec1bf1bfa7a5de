"""How well the pricer does on rows that it has not seen."""
