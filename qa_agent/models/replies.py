"""Finding the answer in what a model wrote."""

import json
import re
from typing import Any

_THOUGHT = "think|thinking|reasoning"
# Some chat templates open the block themselves, so a reply may hold only its end. A cut-off one holds only its start.
_REASONING = re.compile(
    rf"\A(?!\s*(?:[{{\[]|```)).*?(?:</(?:{_THOUGHT})>|<\|channel\|>final<\|message\|>)|\A\s*<(?:{_THOUGHT})>.*",
    re.DOTALL | re.IGNORECASE,
)
_END_TOKENS = re.compile(r"(?:(?:<\|[\w▁]{1,30}\|>|</s>|<eos>|<end_of_turn>)\s{0,4}){1,4}\Z")
_STRINGS_AND_BRACES = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}]', re.DOTALL)


def without_wrapping(text: str) -> str:
    """Without a leading block of reasoning, whose drafts must not be taken for the answer, or a trailing end token."""
    return _END_TOKENS.sub("", _REASONING.sub("", text).strip()).strip()


def json_in(text: str) -> dict[str, Any] | None:
    """The one JSON object in a reply, whatever fence or prose surrounds it.

    None if there is none, if there are several that differ, or if one is cut off: a part is never taken for the whole.
    """
    text, position = without_wrapping(text), 0
    found: list[dict[str, Any]] = []
    while (start := text.find("{", position)) >= 0:
        if not (position := _closing(text, start)):
            return None
        try:
            found.append(json.loads(text[start:position], strict=False))
        except (ValueError, RecursionError):
            if text[start + 1 : position].lstrip().startswith('"'):
                return None  # Broken JSON, rather than braces in prose.
    return found[0] if found and all(other == found[0] for other in found) else None


def _closing(text: str, start: int) -> int:
    """Where the object that opens at `start` ends, or 0 if it never does."""
    depth = 0
    for match in _STRINGS_AND_BRACES.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(match[0], 0)
        if depth == 0:
            return match.end()
    return 0
