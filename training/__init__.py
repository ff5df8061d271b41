"""The local parser's corpus, and the commands that train and score it. None of it is in the wheel."""
