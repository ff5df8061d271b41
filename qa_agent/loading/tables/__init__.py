"""Turns tables into a graph: read them, propose a mapping, and write files for Neo4j's importer."""
