"""Box sanity, convention diagnosis, duplicates and leaks, and suspect labels."""
