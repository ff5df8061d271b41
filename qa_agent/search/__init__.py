"""Keyword search: the nodes nearest to all the words, even where the graph has gaps."""

METHODS = ("robust", "exact", "transformer")
MOST_WORDS = 25
MOST_RESULTS = 10_000
