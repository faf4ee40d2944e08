"""From votes to estimates: ratings and evidence."""
