"""Typed, reversible edits to a project, independent of where it is stored."""
