"""Generates questions with their Plans, to teach the parser how phrases combine. The English is in wordings.yaml."""
