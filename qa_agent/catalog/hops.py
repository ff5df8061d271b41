"""An edge as walked, and its spelling: `Actor>ACTED_IN>Movie`."""

import re
from typing import NamedTuple

_OPPOSITE = {">": "<", "<": ">", "~": "~", "*": "*"}
_NAME = r"(?> *`(?:[^`]|``)++` *|[^<>~*|]+)"
_NAMES = rf"{_NAME}(?:\|{_NAME})*"
_HOP = re.compile(rf"({_NAMES})([<>~*])((?:{_NAMES})?)\2(?=({_NAMES}))")


class Hop(NamedTuple):
    """`way` is > along the stored direction, < against it, ~ for either, and * for the shortest connections.

    An end that unites several labels has their names with | between them.
    """

    source: str
    way: str
    types: tuple[str, ...]
    target: str

    def __str__(self) -> str:
        return self.way.join([spell(self.source), "|".join(map(spell, self.types)), spell(self.target)])

    @property
    def wanted(self) -> tuple[str, ...]:
        return tuple(name for name in self.types if not name.startswith("!"))

    @property
    def banned(self) -> tuple[str, ...]:
        """The labels and types that a connection may not pass."""
        return tuple(name[1:] for name in self.types if name.startswith("!"))

    def back(self) -> "Hop":
        return Hop(self.target, _OPPOSITE[self.way], self.types, self.source)

    def mirrors(self, other: "Hop") -> bool:
        """Whether the other hop comes back over the same edges."""
        return self.way == _OPPOSITE[other.way] != "*" and set(self.types) == set(other.types)


def read_path(text: str) -> tuple[Hop, ...]:
    """The hops of `A>T>B<U<C`, or none if the text is not a path."""
    hops, at = [], 0
    while found := _HOP.match(text, at):
        sources, types, targets = (tuple(map(unspell, re.findall(_NAME, found[group]))) for group in (1, 3, 4))
        hops.append(Hop("|".join(sources), found[2], types, "|".join(targets)))
        at = found.end()
        if found.end(4) == len(text):
            return tuple(hops)
    return ()


def reverse(path: tuple[Hop, ...]) -> tuple[Hop, ...]:
    return tuple(hop.back() for hop in reversed(path))


def spell(name: str) -> str:
    return f"`{name.replace('`', '``')}`" if re.search(r"[<>~*|]|^[`\s]|\s$", name) else name


def unspell(name: str) -> str:
    name = name.strip()
    return name[1:-1].replace("``", "`") if len(name) > 2 and name[0] == name[-1] == "`" else name
