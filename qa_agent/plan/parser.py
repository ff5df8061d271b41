"""The text of a Plan's expressions, which has Python's syntax. expression_parser.py gives it its meaning."""

import ast
import re
import threading
from collections.abc import Iterable
from keyword import iskeyword

from qa_agent.plan.model import PlanError

MAX_LENGTH = 2000
MAX_DEPTH = 40

STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_STRING_OR_NUMBER = re.compile(rf"{STRING}|(?<![\w.])\d[\d_.]*(?=and|else|for|if|in|is|not|or)", re.DOTALL)
_ESCAPE = re.compile(r"""\\(?:([\n\\'"abfnrtvxNuU]|[0-3][0-7]{2}|[0-7]{1,2}(?![0-7]))|.)""", re.DOTALL)
_PARSING = threading.Lock()  # Some releases of Python 3.11 fail if two threads build a syntax tree at once.


def python_expression(text: str) -> ast.expr:
    with _PARSING:
        return ast.parse(text, mode="eval").body


def parse(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise PlanError(f"An expression may have at most {MAX_LENGTH:,} characters.")
    try:
        tree = python_expression(_STRING_OR_NUMBER.sub(_without_warnings, text.strip()))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise PlanError(f"{text!r} is not a Python expression.") from None
    level: list[ast.AST] = [tree]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise PlanError(f"An expression may be nested at most {MAX_DEPTH} deep.")
    return tree


def _without_warnings(token: re.Match[str]) -> str:
    """Python warns of `1if` and of an unknown escape, and silencing that would change the whole process's filters."""
    if token[0][0].isdigit():
        return f"{token[0]} "
    return _ESCAPE.sub(lambda escape: escape[0] if escape[1] else f"\\{escape[0]}", token[0])


def attribute(variable: str, name: str) -> str:
    """How a Plan spells a property."""
    is_plain = name.isascii() and name.isidentifier() and not iskeyword(name)
    return f"{variable}.{name}" if is_plain else f"{variable}[{name!r}]"


def choices(name: str, known: Iterable[str]) -> str:
    """The known names for an error message: all of them, or the nearest if they are many."""
    from difflib import get_close_matches

    known = list(known)
    return ", ".join(known if len(known) <= 12 else get_close_matches(name, known, 12, 0)) or "none"
