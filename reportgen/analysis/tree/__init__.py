"""The classic study of one decision tree: curves, depth and trials."""
