"""What the default policy knows: one Gaussian for each item, and a record for each pair."""
