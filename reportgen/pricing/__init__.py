"""The `Pricer`, which makes every price, and its parts. It knows nothing of the analysis."""
