"""A graph as arrays, and the writing back of what is computed from them."""
