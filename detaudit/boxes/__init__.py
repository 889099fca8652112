"""Columnar box tables, coordinate conventions and overlap geometry."""
