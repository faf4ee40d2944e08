"""Importing and exporting votes."""
