"""Loads files into managed graphs."""
