"""From metrics to a verdict: requirements, range, alarm rates and sealed sets."""
