"""Simulated votes, for researchers."""
