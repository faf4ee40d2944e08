"""From bytes, frames and Python objects to a table. Start at `sources`."""
