"""Scheduled runs: which slot is due, running it once, and the system's timers."""
