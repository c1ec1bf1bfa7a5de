"""The checks, and the verdict that follows from them."""
