"""What an analyst does with answers: follow them up, question them, draw them, keep them and hand them over."""
