"""The Accept workspace: requirements, range, alarms and the sealed set."""
