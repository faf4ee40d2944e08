"""From votes to estimates: ratings, the pooled model, and evidence."""
