"""Checks on a set-up, and what qa-agent keeps on disk."""
