"""The one-hop question/answer pairs, and the second database that holds them."""
