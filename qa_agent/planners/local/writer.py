"""Writes a Plan as a series of decisions.

It goes column by column, then the order, then condition by condition. Each expression is written from the outside in.
To reach an item, the parser picks a step that it already has and walks from there, one hop at a time.
"""

import json
from collections.abc import Generator
from dataclasses import replace
from keyword import iskeyword
from typing import NamedTuple

from qa_agent.catalog import Hop
from qa_agent.plan import Mention
from qa_agent.planners.local import literals
from qa_agent.planners.local.functions import (
    COMPARED_WITH,
    FUNCTIONS,
    Slot,
    Type,
    type_of,
)
from qa_agent.planners.local.grammar import (
    FIRST_ITEM,
    MOST_COLUMNS,
    MOST_STEPS,
    ROW,
    TOPS,
    DeadEnd,
    Decision,
    Grammar,
    Option,
    keywords,
)
from qa_agent.planners.local.items import Item, Kind
from qa_agent.planners.local.question import Question
from qa_agent.planners.local.trees import Node, Tree, parse, reference, renamed

MOST_CONDITIONS = 7
MOST_NESTED = 4
LONGEST_QUOTE = 6
_DURATION_UNITS = {"day": "days", "hour": "hours", "minut": "minutes", "min": "minutes", "second": "seconds"}


class Expression(NamedTuple):
    text: str
    type: Type
    subject: Item | None = None  # the property whose values it has


class Writer:
    """Writes one Plan. `write` yields each Decision, is sent the key that was chosen, and returns the Tree."""

    def __init__(self, grammar: Grammar) -> None:
        self.grammar, self.question, self.items = grammar, grammar.question, grammar.items
        self.nodes: list[Node] = []
        self.mentions: dict[str, Mention] = {}
        self.used: frozenset[int] = frozenset()
        self.editing = False

    def write(self) -> Generator[Decision, str | int, Tree | None]:
        """Returns None to decline. Raises DeadEnd."""
        previous = self.question.previous
        mode = yield from self._decide("mode", keywords(["new", "connect", "decline", *(["edit"] if previous else [])]))
        if mode == "decline":
            return None
        if mode == "connect":
            return (yield from self._connection())
        if mode == "edit" and previous:
            self.editing, self.nodes, self.mentions = True, list(previous.nodes), dict(previous.mentions)
        show = yield from self._clauses(Slot.COLUMN, MOST_COLUMNS)
        tree = Tree((), show=show)
        direction = yield from self._decide("direction", keywords(["none", "ascending", "descending"]))
        if direction != "none":
            order = yield from self._expression(Slot.ORDER)
            top = yield from self._top()
            tree = replace(tree, order=renamed(order.text, {}), descending=direction == "descending", top=top)
        if tree.top and len(show) > 1:
            per = yield from self._decide("per", keywords(["none", *(f"column {at}" for at in range(len(show)))]))
            tree = replace(tree, per=() if per == "none" else (show[_number(per)],))
        where = yield from self._clauses(Slot.CONDITION, MOST_CONDITIONS)
        return replace(tree, nodes=tuple(self.nodes), where=where, mentions=self.mentions)

    def _decide(self, step: str, options: list[Option], subject: int = 0) -> Generator[Decision, str | int, str | int]:
        if not options:
            raise DeadEnd
        return (yield Decision(step, options, subject, self.used))

    def _use(self, number: int) -> Item:
        item = self.items[number]
        alike = {other for other, rival in enumerate(self.items) if item.overlaps(rival)} if item.span[1] else set()
        self.used |= {number, *alike, *self.question.parts.get(number, ())}
        return item

    def _connection(self) -> Generator[Decision, str | int, Tree]:
        shown = yield from self._decide("connection", keywords(["chain", "hops"]))
        where = []
        for step in range(2):
            options = [
                Option(number, FIRST_ITEM + number)
                for number, item in enumerate(self.items)
                if item.mention and item.owner in self.grammar.labels and number not in self.used
            ]
            item = self._use(int((yield from self._decide("named", options))))
            hop = Hop(self.nodes[0].label, "*", (), item.owner) if step else None
            self.nodes.append(Node(item.owner, 0 if step else None, hop))
            where.append(f"s{step} == {self._name(item)}")
        return Tree(tuple(self.nodes), tuple(where), (f"{shown}(s1)",), mentions=self.mentions)

    def _clauses(self, slot: Slot, most: int) -> Generator[Decision, str | int, tuple[str, ...]]:
        clauses: list[str] = []
        while len(clauses) < most:
            options = self.grammar.options(slot, True, self.editing)
            may_end = clauses or slot == Slot.CONDITION
            key = yield from self._decide(slot, [*keywords(["end"]), *options] if may_end else options)
            if key == "end":
                break
            clauses.append((yield from self._complete(key, slot, 0, None)).text)
        return tuple(dict.fromkeys(renamed(clause, {}) for clause in clauses))

    def _top(self) -> Generator[Decision, str | int, int]:
        numbers = {
            number: item.literal.number
            for number, item in enumerate(self.items)
            if item.literal and isinstance(item.literal.number, int) and item.literal.number > 0
        }
        options = keywords(["all", *(f"top {number}" for number in TOPS)])
        key = yield from self._decide("top", options + [Option(number, FIRST_ITEM + number) for number in numbers])
        if isinstance(key, int):
            self._use(key)
            return int(numbers[key])
        return 0 if key == "all" else _number(key)

    def _expression(
        self, slot: Slot, depth: int = 0, within: str = "none", subject: Item | None = None
    ) -> Generator[Decision, str | int, Expression]:
        if slot == Slot.WORDS:
            return (yield from self._quote())
        options = self.grammar.options(slot, depth < MOST_NESTED, self.editing)
        if (within, slot) == ("versus", Slot.DATE):
            options = options + self.grammar.years
        key = yield from self._decide(slot, options, ROW[within])
        return (yield from self._complete(key, slot, depth, subject))

    def _complete(
        self, key: str | int, slot: Slot, depth: int, subject: Item | None
    ) -> Generator[Decision, str | int, Expression]:
        """The rest of the expression that starts with this key."""
        if isinstance(key, str):
            if key in FUNCTIONS:
                return (yield from self._call(key, depth))
            return Expression(str(_number(key)), Type.NUMBER)
        item = self._use(key)
        if item.kind == Kind.CLAUSE:
            return Expression(item.clause, Type.OTHER)
        if item.kind == Kind.LITERAL:
            return (yield from self._literal(key, slot, subject))
        step = yield from self._reach(key)
        name = f"s{step}" if item.owner in self.grammar.catalog.labels else f"s{step}_"
        if item.kind == Kind.MENTION:
            return Expression(f"({name} == {self._name(item)})", Type.BOOLEAN)
        if item.property:
            return Expression(_read(name, item.property.name), type_of(item.property), item)
        return Expression(name, Type.NODE if item.kind == Kind.LABEL else Type.LINK)

    def _call(self, name: str, depth: int) -> Generator[Decision, str | int, Expression]:
        function = FUNCTIONS[name]
        arguments: list[Expression] = []
        for slot in function.arguments:
            if slot == Slot.COMPARED:
                slot = COMPARED_WITH.get(arguments[0].type, Slot.TEXT)
            subject = next((argument.subject for argument in reversed(arguments) if argument.subject), None)
            arguments.append((yield from self._expression(slot, depth + 1, name, subject)))
        texts = [argument.text for argument in arguments]
        if name == "not" and texts[0].count("(") == 1 and " == M" in texts[0]:
            return Expression(texts[0].replace(" == ", " != "), Type.BOOLEAN)
        if name == "has" and (found := reference(parse(texts[0]))) and self.nodes[found[0]].parent is None:
            raise DeadEnd
        if _compares_duration(name, arguments) and arguments[1].subject and arguments[1].subject.literal:
            texts[0] = f"{_DURATION_UNITS.get(arguments[1].subject.literal.unit, 'minutes')}({texts[0]})"
        keeps_unit = name in ("sum", "avg", "median", "min", "max", "overall", "each")
        result = function.result or arguments[-1].type
        return Expression(function.template.format(*texts), result, arguments[-1].subject if keeps_unit else None)

    def _literal(self, number: int, slot: Slot, subject: Item | None) -> Generator[Decision, str | int, Expression]:
        item = self.items[number]
        forms = literal_forms(self.question, item, slot, subject)
        options = [
            Option(form, ROW[form], ROW["fits"] if literals.in_range(value, subject) else 0)
            for form, value in forms.items()
        ]
        form = yield from self._decide("form", options, FIRST_ITEM + number)
        type_ = {Slot.NUMBER: Type.NUMBER, Slot.PERIOD: Type.DATE}.get(slot, Type.TEXT)
        return Expression(repr(forms[str(form)]), type_, item if slot == Slot.NUMBER else subject)

    def _quote(self) -> Generator[Decision, str | int, Expression]:
        linked = self.question.linked
        words = [Option(word, self.grammar.word_row(word), ROW["word"]) for word in range(len(linked.tokens))]
        first = int((yield from self._decide(Slot.WORDS, words)))
        options = [words[first]._replace(second_mark=ROW["fits"]), *words[first + 1 : first + LONGEST_QUOTE]]
        last = int((yield from self._decide("last word", options, words[first].row)))
        quoted = Item(Kind.LITERAL, "", span=(first, last + 1))
        self.used |= {number for number, item in enumerate(self.items) if item.overlaps(quoted)}
        return Expression(repr(linked.typed((first, last + 1))), Type.TEXT)

    def _reach(self, number: int) -> Generator[Decision, str | int, int]:
        """The step at which the item is, after walking to it."""
        item, row = self.items[number], FIRST_ITEM + number
        is_label = item.owner in self.grammar.catalog.labels
        if self.nodes:
            anchor = yield from self._decide("anchor", self._anchors(item), row)
        else:
            anchor = "second start"
        if anchor != "second start":
            step = _number(anchor)
        elif is_label:
            return self._add(Node(item.owner))
        else:
            ends = [label for label, distance in self.grammar.distances(item.owner).items() if distance == 1]
            options = [Option(label, self.grammar.label_row(label)) for label in ends]
            step = self._add(Node(str((yield from self._decide("root", options, row)))))
        walked = False
        while (key := (yield from self._decide("walk", self._walks(item, step, walked), row))) != "stop":
            node = self.nodes[step]
            if key == "deep":
                self.nodes[step] = replace(node, depth=0)
            elif key == "either way" and node.hop:
                self.nodes[step] = replace(node, hop=node.hop._replace(way="~"))
            else:
                hop = self.items[int(key)].hop
                assert hop is not None
                self.used |= {int(key)}
                step, walked = self._add(Node(hop.target, step, hop)), True
        label = self.nodes[step].label
        if is_label and label != item.owner and item.owner not in self.grammar.catalog.labels[label].within:
            self.nodes[step] = replace(self.nodes[step], label=item.owner)
        return step

    def _add(self, node: Node) -> int:
        if len(self.nodes) >= MOST_STEPS:
            raise DeadEnd
        self.nodes.append(node)
        return len(self.nodes) - 1

    def _anchors(self, item: Item) -> list[Option]:
        distances, options = self.grammar.distances(item.owner), []
        for step, node in enumerate(self.nodes[:MOST_STEPS]):
            fits = self.grammar.holds(item.owner, node.label, node.hop)
            mark = "fits" if fits else f"distance {distances.get(node.label, 3)}"
            options.append(Option(f"step {step}", self.grammar.label_row(node.label), ROW[f"step {step}"], ROW[mark]))
        may_start = item.kind == Kind.MENTION and item.owner in self.grammar.labels
        return options + keywords(["second start"] if may_start else [])

    def _walks(self, item: Item, step: int, walked: bool) -> list[Option]:
        node, distances = self.nodes[step], self.grammar.distances(item.owner)
        options = []
        if self.grammar.holds(item.owner, node.label, node.hop):
            options.append(Option("stop", ROW["stop"], ROW[f"step {min(step, MOST_STEPS - 1)}"]))
        if walked and node.hop and node.depth == 1 and self.grammar.catalog.overlap(node.hop.source, node.hop.target):
            options += keywords(["deep"] if node.hop.way == "~" else ["deep", "either way"])
        for number, hop in self.grammar.edges[node.label]:
            fits = self.grammar.holds(item.owner, hop.target, hop)
            mark = "fits" if fits else f"distance {distances[hop.target]}"
            goes_back = node.hop is not None and node.hop.mirrors(hop)
            repeats = any(other.parent == step and other.hop == hop for other in self.nodes)
            second = "back" if goes_back else "again" if repeats else "none"
            options.append(Option(number, FIRST_ITEM + number, ROW[mark], ROW[second]))
        return options

    def _name(self, item: Item) -> str:
        assert item.mention is not None
        for name, mention in self.mentions.items():
            if mention is item.mention:
                return name
        name = next(name for number in range(1, 99) if (name := f"M{number}") not in self.mentions)
        self.mentions[name] = item.mention
        return name


def literal_forms(question: Question, item: Item, slot: Slot, subject: Item | None) -> dict[str, literals.Value]:
    assert item.literal is not None
    if slot == Slot.PERIOD:
        return literals.as_period(item.literal, literals.year_meant(item, question.items, subject, question.today))
    if slot == Slot.NUMBER:
        is_scaled = subject is not None and subject.kind == Kind.PROPERTY and "duration" not in subject.traits
        return literals.as_number(item.literal, subject if is_scaled else None)
    return literals.as_text(item.literal, item.name)


def _compares_duration(name: str, arguments: list[Expression]) -> bool:
    subject = arguments[0].subject
    return Slot.COMPARED in FUNCTIONS[name].arguments and subject is not None and "duration" in subject.traits


def _number(keyword: str | int) -> int:
    return int(str(keyword).split()[-1])


def _read(reference: str, name: str) -> str:
    if name.isascii() and name.isidentifier() and not iskeyword(name):
        return f"{reference}.{name}"
    return f"{reference}[{json.dumps(name, ensure_ascii=False)}]"
