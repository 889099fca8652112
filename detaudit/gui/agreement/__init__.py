"""The Agreement workspace, and the view in which annotators label."""
