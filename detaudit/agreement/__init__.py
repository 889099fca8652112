"""Annotator sessions, agreement, consensus, and the ceiling that label noise puts on a score."""
