"""Audit an object detector and its labels."""
