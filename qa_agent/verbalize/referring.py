"""What a reading calls each step: "a movie" at first, and "the movie" after that."""

from string import ascii_uppercase
from typing import NamedTuple

from qa_agent.catalog import ElementType
from qa_agent.morphology import countable, indefinite, plural
from qa_agent.plan.checked import CORE, CheckedStage
from qa_agent.plan.expressions import (
    Call,
    Comparison,
    Expression,
    Literal,
    Node,
    PropertyValue,
    keeps_nodes_apart,
    mention_tests,
)
from qa_agent.plan.functions import FOLDED
from qa_agent.text import words_of
from qa_agent.verbalize.wording import joined


class Name(NamedTuple):
    """A condition that ties a step to the values of some properties."""

    step: str
    properties: tuple[str, ...]
    values: str


class ReferringExpressions:
    """`names` holds the name of each named step, and `naming` the conditions that only give those names."""

    def __init__(self, stage: CheckedStage) -> None:
        self.stage, self.introduced = stage, set(stage.earlier)
        self.names: dict[str, str] = {}
        self.naming: list[Expression] = []
        self._with_several_names: set[str] = set()
        for condition in stage.conditions:
            name = self._name_given_by(condition)
            if name and name.step not in self.names and _is_a_name(name.properties, stage.steps[name.step].label):
                self.names[name.step] = name.values
                self.naming.append(condition)
                if len(mention_tests(condition)) > 1:
                    self._with_several_names.add(name.step)
        stated = [test for test in stage.conditions if keeps_nodes_apart(test) and stage.branch_of(test) == CORE]
        self.differ = list(dict.fromkeys([*stage.differ, *stated]))
        shown = {node.name: node for column in stage.columns.values() for node in column.find(Node)}
        nodes = {name: node for name, node in stage.earlier.items() if isinstance(node, Node)}
        nodes |= shown | {step.id: step.node for step in stage.steps.values()}
        self.nouns = {name: noun_of(node) for name, node in nodes.items()}
        self.others: set[str] = set()  # each is "the other person"
        self.letters: dict[str, str] = {}  # each is "person B"
        for noun in dict.fromkeys(self.nouns.values()):
            self._tell_apart([step for step in nodes if self.nouns[step] == noun and step not in self.names])

    def one(self, step: str, article: str = "") -> str:
        """`article` replaces "a" or "the"."""
        noun, is_known = self.noun(step), step in self.introduced
        self.introduced.add(step)
        if step in self.names and not (is_known and self._is_one_of_several(step)):
            return f"{noun} {self.names[step]}"
        if step in self.letters and article in ("", "the"):
            return noun
        if article or is_known:
            return f"{article or 'the'} {noun}"
        return indefinite(noun)

    def many(self, step: str) -> str:
        self.introduced.add(step)
        if step in self.names:
            return f"{plural(self.nouns[step])} called {self.names[step]}"
        return self._marked(step, " or ".join(map(plural, self.nouns[step].split(" or "))))

    def noun(self, step: str) -> str:
        return self._marked(step, self.nouns[step])

    def briefly(self, step: str) -> str:
        """Its noun, or its name where another step has the same noun."""
        is_shared = list(self.nouns.values()).count(self.nouns[step]) > 1
        return self.names[step] if is_shared and step in self.names else self.noun(step)

    def says_apart(self, differ: Expression) -> bool:
        """Whether the word "other" already says that these two steps differ."""
        return bool(differ.variables() & self.others) or differ.variables() <= set(self.names)

    def _is_one_of_several(self, step: str) -> bool:
        """Whether it has several names, which are said only once, since its noun is enough after that."""
        return step in self._with_several_names and list(self.nouns.values()).count(self.nouns[step]) == 1

    def _marked(self, step: str, noun: str) -> str:
        if step in self.letters:
            return f"{noun} {self.letters[step]}"
        return f"other {noun}" if step in self.others else noun

    def _tell_apart(self, steps: list[str]) -> None:
        """Unnamed steps with one noun get letters, unless "other" is enough."""
        pairs = [test.variables() for test in self.differ]
        if len(steps) == 1 and self._differs_from_all_alike(steps[0]) and steps[0] not in self.stage.earlier:
            self.others.add(steps[0])
        elif len(steps) == 2 and {frozenset(pair) for pair in pairs if pair & set(steps)} == {frozenset(steps)}:
            self.others.add(steps[1])
        elif len(steps) > 1:
            self.letters |= {step: ascii_uppercase[number % 26] for number, step in enumerate(steps)}

    def _differs_from_all_alike(self, step: str) -> bool:
        """Whether "other" is true of it: it is kept apart from something, and from each step with its noun."""
        apart = {name for test in self.differ if step in test.variables() for name in test.variables()}
        return bool(apart) and {name for name, noun in self.nouns.items() if noun == self.nouns[step]} <= apart

    def _name_given_by(self, condition: Expression) -> Name | None:
        tests = mention_tests(condition)
        if len({test.mention.properties for test in tests}) == 1 and tests[0].thing.name in self.stage.steps:
            values = joined([f'"{test.mention.shown}"' for test in tests], "or")
            return Name(tests[0].thing.name, tests[0].mention.properties, values)
        if isinstance(condition, Comparison) and condition.sign == "==":
            left, right = map(_unfolded, (condition.left, condition.right))
            is_text = isinstance(right, Literal) and right.kind == "text"
            if isinstance(left, PropertyValue) and left.thing.name in self.stage.steps and is_text:
                assert isinstance(right, Literal)
                return Name(left.thing.name, (left.stored.name,), f'"{right.value}"')
        return None


def noun_of(node: Node) -> str:
    return " or ".join(map(countable, list(map(words_of, node.any_of)) or [node.element_type.noun]))


def _is_a_name(properties: tuple[str, ...], label: ElementType) -> bool:
    return properties == label.naming and label.has_names


def _unfolded(value: Expression) -> Expression:
    return value.arguments[0] if isinstance(value, Call) and value.function is FOLDED else value
