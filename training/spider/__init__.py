"""Turns the SQL of the Spider questions into lines of the corpus, over the graphs made from their databases."""
