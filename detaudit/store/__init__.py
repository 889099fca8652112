"""The project file: schema, migrations and the stored edit log."""
