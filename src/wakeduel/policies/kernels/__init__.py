"""Compiled parts that several policies share."""
