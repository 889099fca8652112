"""Duplicate pictures, and leaks between the splits of a data set."""
