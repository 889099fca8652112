"""The Metrics workspace."""
