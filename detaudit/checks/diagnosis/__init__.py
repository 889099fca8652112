"""Weighing the rival readings of a file of boxes by evidence."""
