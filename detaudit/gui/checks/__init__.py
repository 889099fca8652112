"""The Checks workspace."""
