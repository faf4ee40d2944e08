"""From a sheet to votes: which column plays which role. Start at `shapes`."""
