"""Simulated votes on many items."""

import numpy as np
import polars as pl


def sku(number):
    return f"sku-{number:06d}"


def catalogue_votes(items, votes, seed=0):
    """Every item has a vote, and those with low numbers are the stronger."""
    rng = np.random.default_rng(seed)
    left = np.arange(votes) % items
    right = (left + rng.integers(1, items, votes)) % items
    won = rng.random(votes) < 1 / (1 + np.exp(4 * (left - right) / items))
    names = np.array([sku(number) for number in range(items)])
    outcomes = np.where(won, "left", "right")
    return pl.DataFrame({"left": names[left], "right": names[right], "outcome": outcomes})
