"""Search: the nodes that best match some words, by their text and by their place in a graph that may have gaps."""

METHODS = ("ranked", "robust", "exact", "transformer")
MOST_WORDS = 400
MOST_KEYWORDS = 25  # for the methods that go by distance alone
MOST_RESULTS = 10_000
