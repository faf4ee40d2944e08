"""Regret, sweeps and the paper as tables, plots and a page."""
