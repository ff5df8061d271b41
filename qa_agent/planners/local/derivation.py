"""The choices that have been made for one Plan, and the decision that comes next."""

from collections.abc import Iterable
from typing import NamedTuple

from qa_agent.planners.local.grammar import DeadEnd, Decision, Grammar, Option
from qa_agent.planners.local.trees import Tree
from qa_agent.planners.local.writer import Writer


def _is_forced(decision: Decision) -> bool:
    """A hop counts as a choice even where there is no other, so that the networks see every edge of the Plan."""
    is_hop = decision.step == "walk" and isinstance(decision.options[0].key, int)
    return len(decision.options) == 1 and not is_hop


class Choice(NamedTuple):
    decision: Decision
    option: Option


class Derivation:
    """A Plan in the writing. Decisions with one option are taken at once, and are not among the `choices`."""

    def __init__(self, grammar: Grammar, keys: Iterable[str | int] = ()) -> None:
        self.grammar = grammar
        self.choices: list[Choice] = []
        self.forced: list[Decision] = []  # those taken since the last choice
        self.tree: Tree | None = None
        self._writer = Writer(grammar).write()
        self.decision: Decision | None = next(self._writer)
        self.used: frozenset[int] = frozenset()
        for key in keys:
            self.choose(key)

    @property
    def keys(self) -> list[str | int]:
        return [choice.option.key for choice in self.choices]

    def choose(self, key: str | int) -> None:
        """Raises DeadEnd. When the Plan is whole, `decision` is None."""
        option = (
            next((option for option in self.decision.options if option.key == key), None) if self.decision else None
        )
        if option is None or self.decision is None:
            raise DeadEnd
        self.choices.append(Choice(self.decision, option))
        self.forced = []
        try:
            self.decision = self._writer.send(key)
            while _is_forced(self.decision):
                self.forced.append(self.decision)
                self.decision = self._writer.send(self.decision.options[0].key)
            self.used = self.decision.used
        except StopIteration as finished:
            self.decision, self.tree = None, finished.value
