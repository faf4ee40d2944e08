"""Who beats whom, and who is available when."""
