"""Alembic migrations, one per schema version."""
