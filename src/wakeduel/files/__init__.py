"""Users' files, in and out. Start at `votes`."""
