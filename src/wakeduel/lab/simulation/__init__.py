"""Runs of a policy in a scenario, and their regret."""
