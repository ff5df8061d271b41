"""The kinds of English pronoun, by what each can point back at."""

PLURAL = frozenset({"they", "them", "their"})
POINTING = frozenset({"those", "these"})
PERSONAL = frozenset({"he", "him", "she"})
SINGULAR = PERSONAL | {"his", "her", "it", "its"}
REFLEXIVE = frozenset({"themselves", "himself", "herself", "itself"})
