"""Measures speed and accuracy, always against something else timed in the same run."""
