"""A graph's everyday words and measures, and qa-agent.yaml."""
