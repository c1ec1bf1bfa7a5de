"""A run: one report or one for each market, made in memory and then published."""
