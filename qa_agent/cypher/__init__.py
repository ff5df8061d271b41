"""Cypher as text: its tokens, quoting, and the guard."""
