"""Votes on more than two items: who took part in each, and in what order they came."""
