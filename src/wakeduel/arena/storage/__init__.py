"""An arena's rows in SQLite or PostgreSQL."""
