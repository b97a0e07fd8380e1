"""Backups and restores of the database. The Database step runs them, since they take turns with migrations."""
