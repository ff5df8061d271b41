"""What a reading calls each step: "a movie" at first, and "the movie" after that."""

from string import ascii_uppercase
from typing import NamedTuple

from qa_agent.catalog import ElementType
from qa_agent.morphology import indefinite, plural
from qa_agent.plan.checked import CheckedStage
from qa_agent.plan.expressions import Call, Comparison, Expression, Literal, Node, PropertyValue, mention_tests
from qa_agent.plan.functions import FOLDED
from qa_agent.verbalize.wording import everyday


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
        for condition in stage.conditions:
            name = self._name_given_by(condition)
            if name and name.step not in self.names and _is_a_name(name.properties, stage.steps[name.step].label):
                self.names[name.step] = name.values
                self.naming.append(condition)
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
        if step in self.names:
            return f"{noun} {self.names[step]}"
        if step in self.letters and article in ("", "the"):
            return noun
        if article or is_known:
            return f"{article or 'the'} {noun}"
        return f"an{noun}" if step in self.others else indefinite(noun)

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

    def _marked(self, step: str, noun: str) -> str:
        if step in self.letters:
            return f"{noun} {self.letters[step]}"
        return f"other {noun}" if step in self.others else noun

    def _tell_apart(self, steps: list[str]) -> None:
        """Unnamed steps with one noun get letters, unless "other" is enough."""
        pairs = [test.variables() for test in self.stage.differ]
        if len(steps) == 1 and any(steps[0] in pair for pair in pairs) and steps[0] not in self.stage.earlier:
            self.others.add(steps[0])
        elif len(steps) == 2 and [pair for pair in pairs if pair & set(steps)] == [set(steps)]:
            self.others.add(steps[1])
        elif len(steps) > 1:
            self.letters |= {step: ascii_uppercase[number % 26] for number, step in enumerate(steps)}

    def _name_given_by(self, condition: Expression) -> Name | None:
        tests = mention_tests(condition)
        if len({test.mention.properties for test in tests}) == 1 and tests[0].thing.name in self.stage.steps:
            values = " or ".join(f'"{test.mention.shown}"' for test in tests)
            return Name(tests[0].thing.name, tests[0].mention.properties, values)
        if isinstance(condition, Comparison) and condition.sign == "==":
            left, right = map(_unfolded, (condition.left, condition.right))
            is_text = isinstance(right, Literal) and right.kind == "text"
            if isinstance(left, PropertyValue) and left.thing.name in self.stage.steps and is_text:
                assert isinstance(right, Literal)
                return Name(left.thing.name, (left.stored.name,), f'"{right.value}"')
        return None


def noun_of(node: Node) -> str:
    return " or ".join(map(everyday, node.any_of)) or node.element_type.noun


def _is_a_name(properties: tuple[str, ...], label: ElementType) -> bool:
    return properties == label.naming and label.has_names


def _unfolded(value: Expression) -> Expression:
    return value.arguments[0] if isinstance(value, Call) and value.function is FOLDED else value
