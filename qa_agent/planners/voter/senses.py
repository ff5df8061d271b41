"""What a phrase can mean in one graph."""

from typing import Any, NamedTuple

from qa_agent.catalog import Hop


class Sense(NamedTuple):
    """A small pattern in the schema: a path, or one label, with something marked on it.

    label     a node                         role    the node at `head`, as seen from the other end
    verb      the path, subject first        event   the path's relationship
    rank      `head`, by how many it has     filter  a true-or-false property
    property  `name`, of the node at `head` or, if `head` is None, of the path's relationship

    The local planner adds senses of its own for values, tests and operators.
    """

    kind: str
    label: str = ""
    path: tuple[Hop, ...] = ()
    head: int | None = 0
    name: str = ""
    form: str = "noun"  # or verb, more, less
    cost: float = 0
    about: Any = None
    needs: str = ""  # the root of a word that must stand somewhere else in the question

    @property
    def labels(self) -> tuple[str, ...]:
        return (
            (self.path[0].source, *(hop.target for hop in self.path)) if self.path else (self.label,) * bool(self.label)
        )

    @property
    def owner(self) -> str:
        """The key of whatever holds the property."""
        return f"[{self.path[0].types[0]}]" if self.head is None else self.labels[self.head]
