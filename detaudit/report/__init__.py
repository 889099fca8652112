"""Reports and exported pictures."""
