"""A question read so far: a tree, and the tags placed on it."""

from typing import Any, NamedTuple

from qa_agent.planners.voter.senses import Sense
from qa_agent.planners.voter.trees import Nodes, Spot


class Placed(NamedTuple):
    start: int
    end: int
    sense: Sense
    spot: Spot = ()

    @property
    def kind(self) -> str:
        return self.sense.kind

    @property
    def about(self) -> Any:
        return self.sense.about

    def is_op(self, *names: str) -> bool:
        return self.sense.kind == "op" and self.sense.name in names

    @property
    def node(self) -> int:
        """The node that the words stand for, or -1."""
        return self.spot[self.sense.head] if self.spot and self.sense.head is not None else -1

    @property
    def holder(self) -> int:
        """The node whose value it is. That of "comedies" is the genre, though the word stands for films."""
        return self.spot[-1] if self.sense.kind == "member" else self.node

    @property
    def place(self) -> int:
        """The same, or for a relationship's value, the node by which that edge goes."""
        return self.holder if self.holder >= 0 else max(self.spot)

    @property
    def is_noun(self) -> bool:
        sense = self.sense
        return sense.kind in ("label", "role", "member", "asker", "earlier") or (
            sense.kind == "value" and sense.form == "name"
        )


class Parse(NamedTuple):
    """`cost` leaves out `owed`, the tolls of the edges that no word has named. `rank` is the likely total."""

    cost: float = 0
    owed: float = 0
    nodes: Nodes = ()
    placed: tuple[Placed, ...] = ()
    named: frozenset[int] = frozenset()
    rank: float = 0
