"""Slices, uncertainty, operating points and comparisons, all read from one match."""
