"""Plain-English questions answered from a Neo4j graph."""
