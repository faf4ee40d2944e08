"""Grids of simulations, kept in a folder."""
