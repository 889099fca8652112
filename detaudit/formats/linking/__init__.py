"""Joining what the readers return into one dataset, by the best evidence."""
