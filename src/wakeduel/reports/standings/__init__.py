"""A leaderboard as a table, a plot and a page."""
