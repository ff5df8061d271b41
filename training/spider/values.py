"""Writes the SQL's literals as values of the kind that a property holds."""

import re

from qa_agent.catalog.model import NUMBERS, TIMES, Property
from training.spider.schema import Unsupported

_PERIOD = re.compile(r"(\d{4}(?:-\d\d){0,2})(?:[ T][0:.]+)?")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def literal(text: str, compared: Property | None) -> str:
    """`compared` is None where the literal stands beside a count or a calculation."""
    if compared is None or compared.kind in NUMBERS:
        if not _NUMBER.fullmatch(text):
            raise Unsupported("text compared with a number")
        return repr(float(text) if "." in text else int(text))
    if compared.kind in TIMES:
        period = _PERIOD.fullmatch(text)
        if not period:
            raise Unsupported("a date that is no period")
        return repr(period[1])
    if compared.kind == "boolean":
        return repr(text.lower() in ("1", "true"))
    return repr(text)


def like(value: str, pattern: str, compared: Property) -> str:
    text = pattern.strip("%")
    if "%" in text or not text:
        raise Unsupported("a wildcard inside LIKE")
    if compared.kind != "text" or text == pattern:
        return f"{value} == {literal(text.rstrip('-'), compared)}"
    function = "starts" if not pattern.startswith("%") else "contains" if pattern.endswith("%") else "ends"
    return f"{function}({value}, {text!r})"
