"""The chat. `terminal` shows the prompt before the rest is imported, so it imports `session` late."""
