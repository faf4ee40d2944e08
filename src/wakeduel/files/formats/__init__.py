"""From bytes, frames and Python objects to a sheet. Start at `sources`."""
