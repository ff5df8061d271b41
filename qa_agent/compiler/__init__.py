"""Turns a checked Plan into Cypher."""

from qa_agent.compiler.compile import Query, compile_plan

__all__ = ["Query", "compile_plan"]
