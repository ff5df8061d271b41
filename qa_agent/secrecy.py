"""What is kept from models and from results: hidden properties, and values that look like credentials."""

import re
import tomllib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from qa_agent.text import name_words

MASK = "<hidden>"
# No credential is without one of these. Most names are, which spares them the slow patterns.
_MARKS = (
    *"=:$_/-",
    "Bearer ",
    "bearer ",
    "Basic ",
    "Token ",
    "Key ",
    "SSWS ",
    "AKIA",
    "ASIA",
    "AIza",
    "ya29",
    "SG.",
    "eyJ",
)
_MAY_BE_CREDENTIAL = re.compile("|".join(map(re.escape, _MARKS)))
_OPAQUE = re.compile(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{16}|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}")


@dataclass(frozen=True)
class Secrecy:
    """The one test of whether a property is hidden. Each key is `label.property` or a bare name, in lower case."""

    hidden: frozenset[str] = frozenset()
    unhidden: frozenset[str] = frozenset()
    any_label: bool = False  # The keys were written for another graph, so their labels say nothing.

    @classmethod
    def of(cls, hidden: Iterable[str], unhidden: Iterable[str] = (), any_label: bool = False) -> "Secrecy":
        return cls(frozenset(map(_folded, hidden)), frozenset(map(_folded, unhidden)), any_label)

    def hides(self, name: str, labels: Iterable[str] | None = None, kind: str = "text", secret: bool = False) -> bool:
        """Where the labels are not known, a name hidden anywhere is hidden everywhere.

        `kind` is the property's, and `secret` says that its values look like credentials.
        """
        keys = None if labels is None or self.any_label else {_folded(f"{label}.{name}") for label in labels}
        if _is_listed(name, keys, self.hidden):
            return True
        return (secret or _is_named_as_secret(name, kind)) and not _is_listed(name, keys, self.unhidden)

    def hides_value(self, name: str, value: Any, labels: Iterable[str] | None = None) -> bool:
        """The same test, for one entry of a node or a map in a result."""
        return self.hides(name, labels, _kind_of(value))


def looks_like_credential(text: str) -> bool:
    return bool(_MAY_BE_CREDENTIAL.search(text) and _credential().search(text))


def credentials_among(texts: Collection[str]) -> set[str]:
    """The same test, for a million names at once. Each is searched only for the marks that any of them has."""
    joined = "\n".join(texts)
    marks = [re.escape(mark) for mark in _MARKS if mark in joined]
    if not marks:
        return set()
    suspects = set(filter(re.compile("|".join(marks)).search, texts))
    return set(filter(_credential().search, suspects))


def may_be_sent(text: str) -> bool:
    """Whether a value may go to a model unasked. A run of random characters could be a key of no known form."""
    return not looks_like_credential(text) and not _OPAQUE.search(text)


def masked(value: Any) -> Any:
    """A result's value with each credential in it blanked out."""
    if isinstance(value, str):
        return _credential().sub(MASK, value) if _MAY_BE_CREDENTIAL.search(value) else value
    if isinstance(value, list):
        return [masked(item) for item in value]
    if isinstance(value, dict):
        return {key: masked(item) for key, item in value.items()}
    return value


def _folded(key: str) -> str:
    return key.strip().casefold()


def _is_listed(name: str, keys: set[str] | None, listed: frozenset[str]) -> bool:
    if _folded(name) in listed:
        return True
    if keys is not None:
        return not listed.isdisjoint(keys)
    ending = _folded(f".{name}")
    return any(key.endswith(ending) for key in listed)


def _kind_of(value: Any) -> str:
    if isinstance(value, list | tuple) and value:
        return _kind_of(value[0])
    if isinstance(value, str | bytes | bytearray):
        return "text"
    return "integer" if type(value) is int else "other"


@cache
def _is_named_as_secret(name: str, kind: str) -> bool:
    """A date or a truth value, such as passwordChanged, is no secret whatever its name."""
    rules = {"text": ("anywhere", "last"), "integer": ("number",), "float": ("number",)}.get(kind, ())
    words = " ".join(name_words(name))
    return any(re.search(_patterns()["names"][rule], words, re.VERBOSE) for rule in rules)


@cache
def _credential() -> re.Pattern[str]:
    return re.compile("|".join(_patterns()["values"].values()), re.VERBOSE)


@cache
def _patterns() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
