"""The public Python API, which the window and the commands use too."""
