"""Labels and relationship types as a user types them."""

from collections.abc import Sequence
from difflib import get_close_matches

from qa_agent.errors import UsageError

LISTED = 40


def find(typed: str, known: Sequence[str], what: str) -> int:
    """Its place among the known names. Letter case matters only where it tells two apart."""
    if typed in known:
        return known.index(typed)
    plain = typed.strip().removeprefix(":").strip("`").casefold()
    same = [place for place, name in enumerate(known) if name.casefold() == plain]
    if len(same) == 1:
        return same[0]
    near = get_close_matches(typed, known, LISTED, 0.0) if len(known) > LISTED else []
    raise UsageError(f'The graph has no {what} "{typed}". Choose from: {listed(list(dict.fromkeys([*near, *known])))}.')


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - LISTED:,} more" if len(names) > LISTED else ""
    return ", ".join(names[:LISTED]) + more or "none"
