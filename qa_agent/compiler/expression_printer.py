"""Prints expressions as Cypher."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from qa_agent.catalog import Catalog, Hop
from qa_agent.catalog.stored import any_name, link_pattern, name_of, stored_types, stored_value, value_of
from qa_agent.compiler.operators import Degree, Exists, NodeName, NodeProperty, Parameter, ResultColumn, Template
from qa_agent.compiler.scope import Scope
from qa_agent.cypher import similarity
from qa_agent.cypher.text import literal, quote
from qa_agent.plan.expressions import (
    Along,
    And,
    AnyItem,
    Arithmetic,
    Call,
    Chain,
    Comparison,
    Conditional,
    CurrentItem,
    During,
    Expansion,
    Expression,
    Formula,
    IsMention,
    IsMissing,
    Literal,
    MatchPart,
    Node,
    Not,
    Or,
    OverPath,
    Path,
    PathCost,
    PropertyValue,
    SharedNeighbours,
    TextMatch,
    Variable,
    membership,
    mention_tests,
)
from qa_agent.plan.functions import FOLDED, LIKENESS
from qa_agent.plan.periods import bounds


class Precedence(IntEnum):
    OR = 0
    AND = 1
    NOT = 2
    TEST = 3
    SUM = 4
    PRODUCT = 5
    ATOM = 6


class Printed(NamedTuple):
    text: str
    precedence: Precedence = Precedence.ATOM

    def bracketed(self, needed: Precedence) -> str:
        return self.text if self.precedence >= needed else f"({self.text})"


_SIGNS = {"==": "=", "!=": "<>"}
_TEMPORAL_PARSERS = {"date": "date", "datetime": "localdatetime", "time": "localtime"}


@dataclass
class ExpressionPrinter(ABC):
    catalog: Catalog
    scope: Scope
    seek: bool

    @abstractmethod
    def exists(self, test: Exists) -> str:
        """A subquery holds operators, which are the subclass's to print."""

    def text(self, expression: Expression, needed: Precedence = Precedence.OR) -> str:
        """The expression, in brackets if it binds more loosely than its place needs."""
        return self._print(expression).bracketed(needed)

    def conditions(self, conditions: Sequence[Expression]) -> str:
        """Where false and missing come to the same, a mention is tested in a form that an index can serve."""
        parts = []
        for condition in conditions:
            tests = [self._mention(test, is_filter=True) for test in mention_tests(condition)]
            parts.append(_joined(tests, Precedence.OR) if tests else self._print(condition))
        return _joined(parts, Precedence.AND).text

    def for_element(self, over: OverPath) -> str:
        """The value for one element of a path, which the Cypher around it calls `item`."""

        def with_item(part: Expression) -> Expression:
            return CurrentItem(part.type) if part == over.element else part.map_children(with_item)

        return self.text(with_item(over.value))

    def _print(self, expression: Expression) -> Printed:
        match expression:
            case Formula(body=body) | Expansion(body=body):
                return self._print(body)
            case IsMention():
                return self._mention(expression)
            case During():
                return self._during(expression)
            case TextMatch():
                return self._text_match(expression)
            case Not(operand):
                return Printed(f"NOT {self.text(operand, Precedence.TEST)}", Precedence.NOT)
            case IsMissing(subject, negated):
                test = "IS NOT NULL" if negated else "IS NULL"
                return Printed(f"{self.text(subject, Precedence.ATOM)} {test}", Precedence.TEST)
            case Or() if found := membership(expression):
                options = ", ".join(map(self.text, found[1]))
                return Printed(f"{self.text(found[0], Precedence.SUM)} IN [{options}]", Precedence.TEST)
            case Or(operands):
                return _joined([self._print(operand) for operand in operands], Precedence.OR)
            case And(operands):
                return _joined([self._print(operand) for operand in operands], Precedence.AND)
            case Comparison(sign, left, right):
                sides = self.text(left, Precedence.SUM), self.text(right, Precedence.SUM)
                return Printed(f" {_SIGNS.get(sign, sign)} ".join(sides), Precedence.TEST)
            case Arithmetic("/", left, right):
                return Printed(f"toFloat({self.text(left)}) / nullIf({self.text(right)}, 0)", Precedence.PRODUCT)
            case Arithmetic(sign, left, right):
                own = Precedence.PRODUCT if sign == "*" else Precedence.SUM
                return Printed(f"{self.text(left, own)} {sign} {self.text(right, Precedence(own + 1))}", own)
            case Call(function, (named, other)) if function is LIKENESS:
                scores = self.scope.parameter(self.scope.likenesses, function.name)
                return Printed(f"{scores}[elementId({self.text(named)})][elementId({self.text(other)})]")
            case Call(function, (Literal(str() as text),)) if function is FOLDED and _folds_as_in_cypher(text):
                return Printed(self.scope.parameter(text.strip().lower()))  # The server would fold it for each row.
            case Call(function, arguments):
                texts = [self.text(argument) for argument in arguments]
                cypher = function.cypher
                text = cypher.format(*texts) if isinstance(cypher, str) else cypher(expression, texts)
                return Printed(text, Precedence.TEST if function.is_infix else Precedence.ATOM)
        return Printed(self._atom(expression))

    def _atom(self, expression: Expression) -> str:
        match expression:
            case Variable(name):
                return self.scope.variable(name)
            case ResultColumn(title):
                return quote(title)
            case Parameter(name, value):
                return self.scope.parameter(value, name)
            case CurrentItem():
                return "item"
            case Literal():
                return self._literal(expression)
            case PropertyValue(thing, stored) | NodeProperty(thing, stored):
                return value_of(self.text(thing), stored)
            case Template(text, arguments):
                return text.format(*map(self.text, arguments))
            case Degree():
                return self._degree(expression)
            case Exists():
                return self.exists(expression)
            case AnyItem(items, test):
                return f"any(item IN {self.text(items)} WHERE {self.text(test)})"
            case Conditional(test, then, Literal(None)):
                return f"CASE WHEN {self.text(test)} THEN {self.text(then)} END"
            case Conditional(test, then, otherwise):
                return "CASE ({}) WHEN true THEN {} WHEN false THEN {} END".format(
                    *map(self.text, (test, then, otherwise))
                )
            case NodeName(node) if node.is_list:
                return f"[item IN {self.text(node)} | {self._name('item', node)}]"
            case NodeName(node):
                return self._name(self.text(node), node)
            case SharedNeighbours(nodes):
                shared = similarity.shared(self.text(nodes[0]), self.text(nodes[1]))
                return f"[item IN {shared} | {any_name('item', self.catalog)}]"
            case Chain(path):
                return self._chain(path)
            case Along(path, element):
                elements = "nodes({})[1..-1]" if isinstance(element, Node) else "relationships({})"
                return f"all(item IN {elements.format(self.text(path))} WHERE {self.for_element(expression)})"
            case PathCost(path):
                links = f"relationships({self.text(path)})"
                return f"reduce(sums = 0, item IN {links} | sums + ({self.for_element(expression)}))"
        raise AssertionError(f"{type(expression).__name__} was not lowered.")

    def _degree(self, degree: Degree) -> str:
        """The server keeps each node's degree, but can use it only where the far end needs no test."""
        is_implied = self.seek and _always_reaches(degree.hop, degree.far_labels, self.catalog)
        far = "" if is_implied else ":" + "|".join(map(quote, degree.far_labels))
        return f"COUNT {{ ({self.text(degree.node)}){link_pattern(degree.hop, self.catalog)}({far}) }}"

    def _literal(self, constant: Literal) -> str:
        if constant.kind in ("null", "boolean"):
            return literal(constant.value)
        parameter = self.scope.parameter(list(constant.value) if constant.is_list else constant.value)
        parser = _TEMPORAL_PARSERS.get(constant.kind)
        return f"{parser}({parameter})" if parser else parameter

    def _name(self, variable: str, node: Expression) -> str:
        label = node.owner
        assert label is not None
        return (
            name_of(variable, label)
            if label.naming or label.name in self.catalog.labels
            else any_name(variable, self.catalog)
        )

    def _mention(self, test: IsMention, is_filter: bool = False) -> Printed:
        mention, owner, variable = test.mention, test.thing.owner, self.text(test.thing)
        assert owner is not None
        parts = []
        if is_filter and self.seek and mention.ids and test.thing.kind == "node":
            parts.append(f"elementId({variable}) IN {self.scope.parameter(list(mention.ids), f'{test.id}_ids')}")
        for name, values in mention.tests:
            stored = owner.properties[name]
            key = test.id if len(mention.tests) == 1 else f"{test.id}_{name}"
            if len(values) == 1:
                wanted = f"= {self.scope.parameter(values[0], key)}"
            else:
                wanted = f"IN {self.scope.parameter(list(values), key)}"
            if stored.is_list:
                parts.append(f"any(item IN {stored_value(variable, stored)} WHERE item {wanted})")
            elif is_filter:
                parts.append(f"{variable}.{quote(name)} {wanted}")
            else:
                parts.append(f"{stored_value(variable, stored)} {wanted}")
        return _joined([Printed(part, Precedence.TEST) for part in parts], Precedence.AND)

    def _text_match(self, match: TextMatch) -> Printed:
        found, element_id = self.scope.matches[match.topic], f"elementId({self.text(match.node)})"
        if match.part is MatchPart.ABOUT:
            return Printed(f"{element_id} IN {self.scope.parameter(list(found.relevance), 'about')}", Precedence.TEST)
        by_id = {MatchPart.PASSAGE: found.passages, MatchPart.SOURCE: found.sources}.get(match.part, found.relevance)
        return Printed(f"{self.scope.parameter(dict(by_id), match.part.value)}[{element_id}]")

    def _during(self, test: During) -> Printed:
        period = bounds(test.period)
        assert period is not None
        first, after = period
        day = self.text(test.subject) if test.subject.kind == "date" else f"date({self.text(test.subject)})"

        def date_of(is_after: bool) -> str:
            return f"date({self.scope.parameter((after if is_after else first).isoformat())})"

        if test.sign in ("<", "<="):
            return Printed(f"{day} < {date_of(is_after=test.sign == '<=')}", Precedence.TEST)
        if test.sign in (">", ">="):
            return Printed(f"{day} >= {date_of(is_after=test.sign == '>')}", Precedence.TEST)
        if (after - first).days == 1:
            inside = f"{day} = {date_of(is_after=False)}"
        else:
            inside = f"{date_of(is_after=False)} <= {day} < {date_of(is_after=True)}"
        return Printed(inside, Precedence.TEST) if test.sign == "==" else Printed(f"NOT ({inside})", Precedence.NOT)

    def _chain(self, variable: Path) -> str:
        """A path as text, such as `Ann -KNOWS-> Bo <-CALLED|TEXTED- Cy`.

        Every link between two neighbours is named at once, so paths over the same nodes give one chain. Where those
        links run both ways there is no arrowhead.
        """
        path, types = self.text(variable), any_of_types(stored_types(variable.types, self.catalog))
        links = f"COLLECT {{ MATCH (near_)-[by_{types}]-(far_) RETURN DISTINCT type(by_) AS type_ ORDER BY type_ }}"
        named = f"substring(reduce(sum_ = '', item IN {links} | sum_ + '|' + item), 1)"
        tail = f"CASE WHEN EXISTS {{ (near_)-[{types}]->(far_) }} THEN ' -' ELSE ' <-' END"
        head = f"CASE WHEN EXISTS {{ (near_)<-[{types}]-(far_) }} THEN '- ' ELSE '-> ' END"
        between = f"[near_ IN [nodes({path})[i]] | [far_ IN [nodes({path})[i + 1]] | {tail} + {named} + {head}][0]][0]"
        joined = f"reduce(ms = part[0], i IN range(0, length({path}) - 1) | ms + {between} + part[i + 1])"
        return f"[part IN [[item IN nodes({path}) | {any_name('item', self.catalog)}]] | {joined}][0]"


def any_of_types(names: Sequence[str]) -> str:
    return ":" + "|".join(map(quote, names)) if names else ""


def _folds_as_in_cypher(text: str) -> bool:
    return text.isascii() and text.isprintable()


def _always_reaches(hop: Hop, labels: Sequence[str], catalog: Catalog) -> bool:
    """Whether every relationship of the hop's types has one of these labels at its far end."""
    covered = 0
    for edge in catalog.edges:
        far = edge.end if hop.way == ">" else edge.start
        if edge.type in hop.types and {far, *catalog.labels[far].within} & set(labels):
            covered += edge.count
    return covered == sum(catalog.types[name].count for name in hop.types)


def _joined(parts: Sequence[Printed], operator: Precedence) -> Printed:
    """The parts with AND or OR between them."""
    if len(parts) == 1:
        return parts[0]
    return Printed(f" {operator.name} ".join(part.bracketed(operator) for part in parts), operator)
