"""From a table to votes: which columns hold the items, and how they say who won."""
